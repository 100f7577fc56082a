# The float64 mathematics and the test inputs that every back end is held against.
ocr_reference = static_library(
  'ocr-reference',
  'problems.cpp',
  'reference.cpp',
  dependencies: [doctest, json],
  include_directories: [private_headers, tool_headers],
)

ocr_toy_lines = static_library(
  'ocr-toy-lines',
  'toy_lines.cpp',
  dependencies: [headrace_dep, dependency('libpng', include_type: 'system')],
  include_directories: private_headers,
  override_options: test_options,
)

test(
  'ocr',
  executable(
    'ocr-test',
    'beam_search_test.cpp',
    'checkpoint_test.cpp',
    'cpu_backend_test.cpp',
    'ctc_test.cpp',
    'error_rate_test.cpp',
    'frames_test.cpp',
    'model_file_test.cpp',
    'schedule_test.cpp',
    'trainer_test.cpp',
    'transcript_test.cpp',
    cpp_args: '-DHEADRACE_FIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
    link_with: [ocr_reference, ocr_toy_lines],
    dependencies: [highway, ocr_training_dep, test_main],
    override_options: test_options,
  ),
  timeout: 300,
)
