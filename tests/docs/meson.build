docs_examples = custom_target(
  input: files(
    '../../README.md',
    '../../docs/extending.md',
    '../../docs/guide.md',
    '../../docs/images.md',
    '../../docs/queues.md',
    '../../docs/scaling.md',
  ),
  output: 'examples.cpp',
  command: [find_program('extract_examples.py'), '@INPUT@'],
  capture: true,
)
test(
  'docs',
  executable(
    'test-docs',
    docs_examples,
    dependencies: [headrace_dep, test_main],
    override_options: test_options + ['unity=off'],
  ),
  timeout: 120,
)
