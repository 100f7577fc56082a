executable(
  'headrace-bench',
  'main.cpp',
  'workloads.cpp',
  dependencies: [headrace_dep, terminal_dep],
  override_options: ['unity=off'],
)
