# It uses the library's public names alone, so its user links one form of the library or the other.
pages_dep = declare_dependency(
  link_with: static_library(
    'headrace-pages',
    'alto.cpp',
    'cutter.cpp',
    'document.cpp',
    'image_finder.cpp',
    'outlines.cpp',
    'page_xml.cpp',
    'xml.cpp',
    dependencies: [
      boost,
      dependency('libexif', include_type: 'system'),
      dependency('pugixml', include_type: 'system'),
      fmt,
      text_dep,
      tiff_dep,
      unicode_dep,
    ],
    include_directories: [public_headers, tool_headers],
    override_options: [lightly_optimized],
  ),
  include_directories: tool_headers,
)
