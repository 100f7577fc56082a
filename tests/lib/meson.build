test(
  'lib',
  executable(
    'test-lib',
    'coordinator_test.cpp',
    'paths_test.cpp',
    'queue_test.cpp',
    'quota_test.cpp',
    'random_test.cpp',
    'tensor_test.cpp',
    'text_test.cpp',
    dependencies: [harness, headrace_internal_dep],
    override_options: test_options,
  ),
  timeout: 600,
)
