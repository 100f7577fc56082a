example_proto = custom_target(input: 'example.proto', kwargs: compile_proto)
