# The float64 mathematics and the test inputs that every back end is held against.
ocr_reference = static_library(
  'ocr-reference',
  'problems.cpp',
  'reference.cpp',
  dependencies: json,
  include_directories: [private_headers, tool_headers],
)

test(
  'ocr',
  executable(
    'ocr-test',
    'cpu_backend_test.cpp',
    'ctc_test.cpp',
    link_with: ocr_reference,
    dependencies: [highway, ocr_backends_dep, test_main],
    override_options: test_options,
  ),
  timeout: 300,
)
