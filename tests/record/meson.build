subdir('example/reference')

test(
  'record',
  executable(
    'test-record',
    'conformance_test.cpp',
    'example/batch_parser_test.cpp',
    'example/example_test.cpp',
    'example/oracle.cpp',
    'example/parser_test.cpp',
    'example/varints_test.cpp',
    'framing/cost_test.cpp',
    'framing/file_kind_test.cpp',
    'framing/index_test.cpp',
    'framing/reader_test.cpp',
    'framing/writer_test.cpp',
    'steps/stored_index_test.cpp',
    cpp_args: '-DSTORED_INDEX="@0@"'.format(meson.current_source_dir() / 'steps/index-v1.bin'),
    dependencies: [harness, headrace_internal_dep],
    link_with: reference_messages,
    override_options: test_options,
  ),
  timeout: 600,
)
