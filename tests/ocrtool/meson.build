test(
  'ocrtool',
  executable(
    'ocrtool-test',
    'read_test.cpp',
    'synth_test.cpp',
    'train_test.cpp',
    'workshop.cpp',
    cpp_args: '-DHEADRACE_OCRTOOL="@0@"'.format(ocrtool.full_path()),
    link_with: ocr_toy_lines,
    dependencies: [ocr_dep, test_main],
    override_options: test_options,
  ),
  depends: ocrtool,
  timeout: 300,
)
