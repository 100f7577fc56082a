test(
  'terminal',
  executable(
    'terminal-test',
    'progress_test.cpp',
    dependencies: [test_main, terminal_dep],
    override_options: test_options,
  ),
)
