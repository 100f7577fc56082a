test(
  'lib',
  executable(
    'test-lib',
    'base/random_test.cpp',
    'base/text_test.cpp',
    'core/tensor_test.cpp',
    'io/paths_test.cpp',
    'io/source_file_test.cpp',
    'threads/coordinator_test.cpp',
    'threads/launcher_test.cpp',
    'threads/queue_test.cpp',
    'threads/quota_test.cpp',
    dependencies: [harness, headrace_internal_dep],
    override_options: test_options,
  ),
  timeout: 600,
)

test(
  'loose arithmetic',
  executable(
    'loose-arithmetic',
    'base/loose_arithmetic.cpp',
    cpp_args: cpp.get_supported_arguments('-O2', '-ffast-math', '-march=native'),
    dependencies: headrace_dep,
  ),
)

subdir('image')
subdir('io/remote')
