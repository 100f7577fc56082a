project(
  'headrace',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(cpp.get_supported_arguments('-Wshadow'), language: 'cpp')

threads = dependency('threads')
fmt = dependency('fmt', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
utf8proc = dependency('libutf8proc', include_type: 'system')

# Private headers are included by their path from here, as in "lib/executor.hpp".
private_headers = include_directories('.')

subdir('tools')
if get_option('tests')
  subdir('tests')
endif
