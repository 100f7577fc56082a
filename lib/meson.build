lib_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

version_macros = '''
#define HEADRACE_VERSION "@0@"
#define HEADRACE_VERSION_MAJOR @1@
#define HEADRACE_VERSION_MINOR @2@
#define HEADRACE_VERSION_PATCH @3@
'''
release = meson.project_version().split('.')
version_macros = version_macros.format(meson.project_version(), release[0], release[1], release[2])
assert(
  import('fs').read('include/headrace/version.hpp').endswith(version_macros),
  'lib/include/headrace/version.hpp must end with:' + version_macros,
)

# The tools use these few functions too, without the rest of the private code.
text_dep = declare_dependency(
  link_with: static_library(
    'headrace-text',
    'base/progress.cpp',
    'base/standard_error.cpp',
    'base/text.cpp',
    'base/url.cpp',
    dependencies: [fmt, utf8proc],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: private_headers,
  ),
  include_directories: private_headers,
)

# GPU staging reads ahead as the library does, from a library of its own.
read_ahead_dep = declare_dependency(
  link_with: static_library(
    'headrace-read-ahead',
    'threads/executor.cpp',
    'threads/read_ahead.cpp',
    dependencies: [boost, threads],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: [lib_headers, private_headers],
  ),
  include_directories: private_headers,
)

lib_sources = files(
  'base/checks.cpp',
  'base/checksum.cpp',
  'base/distributions.cpp',
  'base/error.cpp',
  'base/lasting_name.cpp',
  'base/random.cpp',
  'core/element.cpp',
  'core/fields.cpp',
  'core/half.cpp',
  'core/ragged.cpp',
  'core/ragged_batch.cpp',
  'core/schema.cpp',
  'core/shape.cpp',
  'core/stacker.cpp',
  'core/tensor.cpp',
  'core/values.cpp',
  'io/file.cpp',
  'io/file_names.cpp',
  'io/file_sequence.cpp',
  'io/local_file.cpp',
  'io/mapped_files.cpp',
  'io/object_file.cpp',
  'io/paths.cpp',
  'io/shard_sets.cpp',
  'io/source_file.cpp',
  'threads/coordinator.cpp',
  'threads/launcher.cpp',
  'threads/forks.cpp',
  'threads/queue.cpp',
  'threads/quota.cpp',
  'threads/waiting.cpp',
)

subdir('image')
subdir('io/remote')
