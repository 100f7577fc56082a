cli11 = dependency('CLI11', include_type: 'system')

terminal_dep = declare_dependency(
  link_with: static_library(
    'terminal',
    'arguments.cpp',
    'console.cpp',
    'like_notes.cpp',
    cpp_args: '-DHEADRACE_TOOL_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [fmt, text_dep, utf8proc],
    include_directories: tool_headers,
  ),
  dependencies: [cli11, fmt, text_dep],
  include_directories: tool_headers,
)
