# A sanitizer's build cannot be linked into a plain program.
if get_option('b_sanitize') != 'none' or meson.is_subproject()
  subdir_done()
endif

test(
  'install',
  find_program('check-install'),
  args: [
    meson.project_build_root(),
    have_cuda ? 'gpu' : [],
    with_ocr ? 'ocr' : [],
    with_recordtool ? 'recordtool' : [],
  ],
  env: {'CXX': cpp.cmd_array()[-1]},
  timeout: 300,
)

if with_ocr and with_recordtool
  # Never built, but it shows the source to the linter and to editors.
  static_library(
    'reader',
    'reader.cpp',
    ocr_example,
    build_by_default: false,
    dependencies: headrace_ocr_dep,
  )
endif
