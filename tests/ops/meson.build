test(
  'ops',
  executable(
    'test-ops',
    'order_test.cpp',
    dependencies: [harness, headrace_dep],
    override_options: test_options,
  ),
  timeout: 600,
)
