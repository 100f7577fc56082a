# The same test cases are linked twice: with the emulator, which needs no CUDA, and with CUDA.

gpu_test_cases = static_library(
  'gpu-test-cases',
  'stage_test.cpp',
  kernel_test_sources,
  ocr_replica_sources,
  dependencies: [ocr_core_dep, test_main],
  override_options: test_options,
)

# The emulator's headers come first, and so hide CUDA's and the kernels' primitives.hpp.
emulator_headers = [
  include_directories('emulator/include'),
  gpu_public_headers,
  private_headers,
  tool_headers,
]
emulator = static_library(
  'gpu-emulator',
  'emulator/cublas.cpp',
  'emulator/cuda_runtime.cpp',
  'emulator/device.cpp',
  'emulator/memory.cpp',
  'emulator/simt.cpp',
  'emulator/tensor_core.cpp',
  emulated_kernels,
  # ASan and TSan cannot follow its fibers, and have nothing to find there: it guards device memory
  # itself, std::array checks the indices into shared memory, and one lock covers it all.
  cpp_args: [
    ['-fno-sanitize=address,thread', '-D_GLIBCXX_ASSERTIONS'],
    # `#pragma unroll` is meant for nvcc. g++ does not know it, and clang cannot always follow it.
    cpp.get_supported_arguments('-Wno-unknown-pragmas', '-Wno-pass-failed'),
  ],
  dependencies: [dependency('boost', modules: 'context', include_type: 'system'), headrace_dep],
  include_directories: emulator_headers,
  override_options: ['optimization=3'],
)

# The manual's example, as a header for docs_test.cpp. Its function is written for a source file.
gpu_example = custom_target(
  input: '../../docs/gpu.md',
  output: 'gpu_example.hpp',
  command: ['sed', '-n', '/^```cpp$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

gpu_emulated_test = executable(
  'gpu-emulated-test',
  'docs_test.cpp',
  'emulator_test.cpp',
  'machine_emulated.cpp',
  'stage_cards_test.cpp',
  'stage_streams_test.cpp',
  device_test_source,
  gpu_example,
  gpu_runtime_sources,
  kernel_host_sources,
  link_whole: gpu_test_cases,
  link_with: [emulator, gpu_stage, gpu_transfer, ocr_cuda, ocr_reference],
  dependencies: [ocr_core_dep, test_main],
  include_directories: emulator_headers,
  override_options: test_options,
)

# For rehearsals of tools/gpu-check.
executable(
  'staging-bench-emulated',
  gpu_runtime_sources,
  kernel_host_sources,
  link_whole: staging_bench,
  link_with: [emulator, gpu_stage, gpu_transfer],
  dependencies: [fmt, headrace_dep],
  include_directories: emulator_headers,
  override_options: test_options,
)

test('gpu-check', find_program('gpu_check_test.py'), suite: 'gpu-emulated')

# Only staging has threads, and the long cases reach no code that the others miss.
sanitizers = get_option('b_sanitize')
emulated_suites = ['staging']
if not sanitizers.contains('thread')
  emulated_suites += ['device', 'emulator', 'parity', 'primitives']
endif
if sanitizers == 'none'
  emulated_suites += 'long'
endif
foreach suite : emulated_suites
  test(suite, gpu_emulated_test, args: '--test-suite=' + suite, suite: 'gpu-emulated', timeout: 300)
endforeach

if have_cuda
  gpu_test = executable(
    'gpu-test',
    'machine_real.cpp',
    'stage_streams_test.cpp',
    custom_target(input: primitives_probe, kwargs: nvcc_options),
    link_whole: gpu_test_cases,
    link_with: ocr_reference,
    dependencies: [cuda_headers, cuda_runtime, headrace_gpu_dep, ocr_dep, test_main],
    override_options: test_options,
  )
  test('any host', gpu_test, args: '--test-suite=any host', suite: 'gpu', timeout: 120)
  test('hardware', gpu_test, args: '--test-suite-exclude=any host', suite: 'gpu', timeout: 300)
endif
