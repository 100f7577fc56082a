test(
  'ocrtool',
  executable(
    'ocrtool-test',
    'manual_test.cpp',
    'read_test.cpp',
    'synth_test.cpp',
    'train_test.cpp',
    'workshop.cpp',
    cpp_args: [
      '-DHEADRACE_TOOL_PATH="@0@/ocrtool:@0@/recordtool"'.format(meson.project_build_root() / 'tools'),
      '-DHEADRACE_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/recogniser.md'),
    ],
    link_with: ocr_toy_lines,
    dependencies: [ocr_dep, test_main],
    override_options: test_options,
  ),
  depends: [ocrtool, recordtool],
  timeout: 300,
)
