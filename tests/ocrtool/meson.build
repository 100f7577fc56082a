# The manual's example, for read_test.cpp and for the test of the installed files.
ocr_example = custom_target(
  input: '../../docs/recogniser.md',
  output: 'ocr_example.hpp',
  command: ['sed', '-n', '/^```cpp$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

test(
  'ocrtool',
  executable(
    'ocrtool-test',
    'manual_test.cpp',
    'read_test.cpp',
    'resume_test.cpp',
    'synth_test.cpp',
    'train_test.cpp',
    'workshop.cpp',
    event_proto[1],
    ocr_example,
    cpp_args: [
      '-DHEADRACE_TOOL_PATH="@0@/ocrtool:@0@/recordtool"'.format(meson.project_build_root() / 'tools'),
      '-DHEADRACE_DOCS="@0@"'.format(meson.project_source_root() / 'docs'),
    ],
    link_with: ocr_toy_lines,
    dependencies: [headrace_ocr_dep, ocr_training_dep, protobuf, test_main],
    override_options: test_options,
  ),
  depends: [ocrtool, recordtool],
  timeout: 300,
)
