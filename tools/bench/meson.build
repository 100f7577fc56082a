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

staging_bench = static_library(
  'staging-bench',
  'staging.cpp',
  dependencies: [fmt, headrace_dep],
  include_directories: gpu_public_headers,
  override_options: [lightly_optimized],
)
if have_cuda
  executable('staging-bench', link_whole: staging_bench, dependencies: [fmt, headrace_gpu_dep])
endif

shared_module('slow_reads', 'slow_reads.cpp', override_options: ['b_sanitize=none'])
