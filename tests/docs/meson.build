docs_examples = custom_target(
  input: files(
    '../../README.md',
    '../../docs/colour.md',
    '../../docs/cpp.md',
    '../../docs/extending.md',
    '../../docs/images.md',
    '../../docs/queues.md',
    '../../docs/records.md',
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

examples = {}
foreach name : ['custom_op', 'padded_batches', 'queue_runner', 'resume', 'slices']
  examples += {name: {'dependencies': headrace_dep}}
endforeach
if with_ocr
  examples += {
    'gpu_staging': {
      'dependencies': [fmt, headrace_dep],
      'include_directories': emulator_headers,
      'link_with': [emulator, gpu_stage, gpu_transfer],
      'sources': [gpu_runtime_sources, kernel_host_sources],
    },
  }
endif
check_example = find_program('check-example')
foreach name, options : examples
  source = files('../../docs/examples' / name + '.cpp')
  example = executable(name, source, override_options: test_options, kwargs: options)
  test(name, check_example, args: [source, example], suite: 'examples')
endforeach
