image_answers = static_library(
  'image-answers',
  'answers.cpp',
  'colour_answers.cpp',
  cpp_args: [
    '-DIMAGE_ANSWERS="@0@"'.format(meson.current_source_dir() / 'answers.json'),
    '-DGEOMETRY_ANSWERS="@0@"'.format(meson.current_source_dir() / 'geometry_answers.json'),
    '-DCOLOUR_ANSWERS="@0@"'.format(meson.current_source_dir() / 'colour_answers.json'),
  ],
  dependencies: [headrace_internal_dep, test_main],
  override_options: test_options,
)

images_example = custom_target(
  input: meson.project_source_root() / 'docs/images.md',
  output: 'images_example.inc',
  command: ['sed', '-n', '/^```cpp$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

test(
  'image',
  executable(
    'image-test',
    'colour_test.cpp',
    'decode_test.cpp',
    'resize_test.cpp',
    'shortcut_test.cpp',
    meson.project_source_root() / 'tests/ops/image/augment_test.cpp',
    meson.project_source_root() / 'tests/ops/image/geometry_test.cpp',
    meson.project_source_root() / 'tests/ops/image/mix_test.cpp',
    meson.project_source_root() / 'tests/ops/image/normalize_test.cpp',
    meson.project_source_root() / 'tests/ops/image/ops_test.cpp',
    images_example,
    dependencies: [harness, headrace_internal_dep],
    link_with: image_answers,
    override_options: test_options,
  ),
  timeout: 300,
)
