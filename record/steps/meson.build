step_index_proto = custom_target(input: 'step_index.proto', kwargs: compile_proto)
