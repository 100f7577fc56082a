lib_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

# The tools use these few functions too, without the rest of the private code.
text_dep = declare_dependency(
  link_with: static_library(
    'headrace-text',
    'text.cpp',
    'url.cpp',
    dependencies: [fmt, utf8proc],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: private_headers,
  ),
  include_directories: private_headers,
)

checksum_dep = declare_dependency(
  link_with: static_library(
    'headrace-checksum',
    'checksum.cpp',
    dependencies: isal,
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: [lib_headers, private_headers],
  ),
  include_directories: private_headers,
)

lib_sources = files(
  'checks.cpp',
  'coordinator.cpp',
  'element.cpp',
  'error.cpp',
  'executor.cpp',
  'fields.cpp',
  'file.cpp',
  'file_sequence.cpp',
  'paths.cpp',
  'queue.cpp',
  'quota.cpp',
  'random.cpp',
  'schema.cpp',
  'shape.cpp',
  'stacker.cpp',
  'tensor.cpp',
  'values.cpp',
  'waiting.cpp',
)

subdir('image')
subdir('remote')
