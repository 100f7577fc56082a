# A sanitizer's build cannot be linked into a plain program.
if get_option('b_sanitize') == 'none' and not meson.is_subproject()
  test(
    'install',
    find_program('check-install'),
    args: [meson.project_build_root(), get_option('prefix'), get_option('libdir'), cpp.cmd_array()],
    timeout: 300,
  )
  # Compiled here too, for the compiler's and the linter's checks.
  static_library(
    'consumer',
    'consumer.cpp',
    'reader.cpp',
    ocr_example,
    dependencies: [harness, headrace_ocr_dep],
    override_options: test_options,
  )
endif
