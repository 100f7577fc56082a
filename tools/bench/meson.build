executable(
  'headrace-bench',
  'main.cpp',
  'train.cpp',
  'workloads.cpp',
  dependencies: [headrace_dep, ocr_backends_dep, terminal_dep],
)
