record_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

subdir('example')
subdir('steps')

record_dependencies = declare_dependency(
  link_with: static_library('headrace-varints', 'example/varints.cpp', kwargs: vector_code),
)

record_sources = files(
  'compression/compression.cpp',
  'compression/inflate.cpp',
  'compression/quick_inflater.cpp',
  'compression/stream.cpp',
  'example/absence_watch.cpp',
  'example/batch_parser.cpp',
  'example/column_reader.cpp',
  'example/columns.cpp',
  'example/encoder.cpp',
  'example/example.cpp',
  'example/message.cpp',
  'example/name_index.cpp',
  'example/parser.cpp',
  'example/stored_field.cpp',
  'example/survey.cpp',
  'example/tensor_proto.cpp',
  'example/value_list.cpp',
  'example/wire.cpp',
  'framing/in_memory.cpp',
  'framing/cost.cpp',
  'framing/file_kind.cpp',
  'framing/index.cpp',
  'framing/line_reader.cpp',
  'framing/reader.cpp',
  'framing/record_file.cpp',
  'framing/writer.cpp',
  'steps/cache.cpp',
  'steps/reader.cpp',
  'steps/writer.cpp',
  'tfds/features.cpp',
  'tfds/folder.cpp',
  'tfds/info.cpp',
  'tfds/json.cpp',
  'tfds/parser.cpp',
  'tfds/split.cpp',
  'tfds/tensor_bytes.cpp',
)
