record_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

example_proto = custom_target(input: 'example.proto', kwargs: compile_proto)

record_dependencies = declare_dependency(
  link_with: static_library('headrace-varints', 'varints.cpp', kwargs: vector_code),
)

record_sources = files(
  'batch_parser.cpp',
  'compression.cpp',
  'example.cpp',
  'index.cpp',
  'parser.cpp',
  'quick_inflater.cpp',
  'random_reader.cpp',
  'reader.cpp',
  'stream.cpp',
  'value_list.cpp',
  'wire.cpp',
  'writer.cpp',
)
