# It takes the library's Tensor, so its user links one form of the library or the other.
png_writer_dep = declare_dependency(
  link_with: static_library(
    'headrace-png-writer',
    'writer.cpp',
    dependencies: [dependency('libpng', include_type: 'system'), fmt],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: [public_headers, tool_headers],
  ),
  include_directories: tool_headers,
)
