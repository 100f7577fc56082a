project('highway', 'cpp', version: '1.0.3')

highway_dep = declare_dependency(
  link_with: static_library(
    'hwy',
    'hwy/aligned_allocator.cc',
    'hwy/per_target.cc',
    'hwy/print.cc',
    'hwy/targets.cc',
    gnu_symbol_visibility: 'hidden',
    override_options: ['unity=off'],
  ),
  include_directories: '.',
)
