unicode_dep = declare_dependency(
  link_with: static_library(
    'headrace-unicode',
    'bidi.cpp',
    'unicode.cpp',
    dependencies: [dependency('fribidi', include_type: 'system'), fmt, utf8proc],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: tool_headers,
  ),
  include_directories: tool_headers,
)
