test(
  'recordtool',
  executable(
    'recordtool-test',
    'command_line_test.cpp',
    'convert_test.cpp',
    'damage_test.cpp',
    'label_file_test.cpp',
    'layout_test.cpp',
    'show_test.cpp',
    'tiff_test.cpp',
    'workspace.cpp',
    cpp_args: [
      '-DRECORDTOOL_FOLDER="@0@"'.format(import('fs').parent(recordtool.full_path())),
      '-DRECORDTOOL_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/recordtool.md'),
    ],
    dependencies: [harness, headrace_internal_dep, label_file_dep, libtiff, tiff_dep],
    link_with: image_answers,
    override_options: test_options,
  ),
  depends: recordtool,
  timeout: 300,
)
