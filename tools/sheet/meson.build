# recordtool and the Python package draw the same sheet.
sheet_dep = declare_dependency(
  link_with: static_library(
    'sheet',
    'boxes.cpp',
    'canvas.cpp',
    'captions.cpp',
    'fields.cpp',
    'grid.cpp',
    'masks.cpp',
    'paint.cpp',
    'pictures.cpp',
    'sheet.cpp',
    'typesetter.cpp',
    dependencies: [fmt, png_writer_dep, typeset_dep, unicode_dep, utf8proc],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: [public_headers, private_headers],
    override_options: [lightly_optimized],
  ),
  include_directories: tool_headers,
)
