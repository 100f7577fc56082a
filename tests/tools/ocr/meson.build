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
  'data/toy_lines.cpp',
  dependencies: [headrace_dep, png_writer_dep],
  include_directories: private_headers,
  override_options: test_options,
)

test(
  'ocr',
  executable(
    'ocr-test',
    'cpu/backend_test.cpp',
    'cpu/ctc_test.cpp',
    'data/cutout_test.cpp',
    'data/frames_test.cpp',
    'decode/beam_search_test.cpp',
    'decode/error_rate_test.cpp',
    'decode/transcript_test.cpp',
    'model/bidi_test.cpp',
    'model/language_model_test.cpp',
    'model/model_file_test.cpp',
    'training/checkpoint_test.cpp',
    'training/model_directory_test.cpp',
    'training/schedule_test.cpp',
    'training/trainer_test.cpp',
    cpp_args: '-DHEADRACE_FIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
    link_with: [ocr_reference, ocr_toy_lines],
    dependencies: [highway, ocr_training_dep, test_main],
    override_options: test_options,
  ),
  timeout: 300,
)

subdir('cuda')
if with_recordtool
  subdir('cli')
endif
