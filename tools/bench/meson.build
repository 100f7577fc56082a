executable(
  'headrace-bench',
  'main.cpp',
  'timing.cpp',
  'train.cpp',
  'train_input.cpp',
  'workloads.cpp',
  dependencies: [headrace_dep, ocr_training_dep, terminal_dep],
  # The time goes in the libraries, and CLI11 takes long to optimise.
  override_options: [lightly_optimized],
)

shared_module('slow_reads', 'slow_reads.cpp', override_options: ['b_sanitize=none'])
