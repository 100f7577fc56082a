test(
  'lib',
  executable(
    'test-lib',
    'base/random_test.cpp',
    'base/text_test.cpp',
    'core/tensor_test.cpp',
    'io/paths_test.cpp',
    'threads/coordinator_test.cpp',
    'threads/launcher_test.cpp',
    'threads/queue_test.cpp',
    'threads/quota_test.cpp',
    dependencies: [harness, headrace_internal_dep],
    override_options: test_options,
  ),
  timeout: 600,
)

subdir('image')
subdir('io/remote')
