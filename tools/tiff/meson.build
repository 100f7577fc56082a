libtiff = dependency('libtiff-4', version: '>=4.5', include_type: 'system')

# It throws the library's Error, so its user links one form of the library or the other.
tiff_dep = declare_dependency(
  link_with: static_library(
    'headrace-tiff',
    'file.cpp',
    'pixels.cpp',
    'tiff.cpp',
    dependencies: [fmt, libtiff, png_writer_dep, text_dep],
    include_directories: [public_headers, tool_headers],
  ),
  include_directories: tool_headers,
)
