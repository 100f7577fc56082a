record_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

example_proto = custom_target(input: 'example.proto', kwargs: compile_proto)

record_sources = files(
  'compression.cpp',
  'example.cpp',
  'index.cpp',
  'parser.cpp',
  'random_reader.cpp',
  'reader.cpp',
  'stream.cpp',
  'value_list.cpp',
  'wire.cpp',
  'writer.cpp',
)
