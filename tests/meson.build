doctest = dependency('doctest', include_type: 'system')

# What every test program shares: doctest's main(), scratch folders and the outside test data.
test_main = declare_dependency(
  link_with: static_library(
    'test-main',
    'support/doctest.cpp',
    'support/main.cpp',
    'support/files.cpp',
    dependencies: [doctest, json],
    include_directories: private_headers,
    override_options: ['optimization=0', 'unity=off'],
  ),
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  dependencies: [doctest, fmt, json, threads],
  include_directories: private_headers,
)

# Test bodies gain nothing from optimisation, and compile several times faster without it.
test_options = ['optimization=0']

# The harness uses the public headers alone, so it links with either form of the library.
harness = declare_dependency(
  link_with: static_library(
    'harness',
    'support/harness.cpp',
    dependencies: test_main,
    include_directories: public_headers,
    override_options: [lightly_optimized],
  ),
  dependencies: test_main,
)

subdir('lib')
subdir('record')
subdir('ops')
if with_python
  subdir('python')
endif
if with_tools
  subdir('tools')
endif
if with_ocr
  subdir('gpu')
endif
if with_ocr and with_recordtool
  subdir('fuzz')
endif
subdir('docs')
subdir('install')
