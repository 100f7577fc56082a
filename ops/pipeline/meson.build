position_proto = custom_target(input: 'position.proto', kwargs: compile_proto)
