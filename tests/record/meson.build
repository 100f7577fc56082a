test(
  'record',
  executable(
    'test-record',
    'batch_parser_test.cpp',
    'conformance_test.cpp',
    'index_test.cpp',
    'oracle.cpp',
    'parser_test.cpp',
    'reader_test.cpp',
    'varints_test.cpp',
    'writer_test.cpp',
    dependencies: [harness, headrace_internal_dep],
    override_options: test_options,
  ),
  timeout: 600,
)
