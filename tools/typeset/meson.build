typeset_dep = declare_dependency(
  link_with: static_library(
    'typeset',
    'font.cpp',
    dependencies: [
      dependency('dl'),
      dependency('fontconfig', include_type: 'system'),
      dependency('freetype2', include_type: 'system'),
      fmt,
      terminal_dep,
    ],
    include_directories: tool_headers,
    override_options: [lightly_optimized],
  ),
  include_directories: tool_headers,
)
