# Only these files and kernels.cu include CUDA's headers. The tests compile them again for their
# emulator.
kernel_host_sources = files('blas.cpp', 'launch.cpp')
if not have_cuda
  subdir_done()
endif

# Meson's own CUDA support does not rebuild a .cu file when a header changes.
nvcc_command = [
  nvcc,
  ['-std=c++20', '-O3', '--ftz=true', '--expt-relaxed-constexpr', '--threads=2', '-lineinfo'],
  ['-Xcompiler=-fPIC,-Wall,-Wextra', '-Xptxas=--warn-on-spills,--warn-on-local-memory-usage'],
  get_option('werror') ? ['-Werror=all-warnings', '-Xptxas=--warning-as-error'] : [],
  ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
]
foreach folder : ['.', 'tools', 'lib/include', 'gpu/include']
  nvcc_command += '-I' + meson.project_source_root() / folder
endforeach
architectures = get_option('gpu_architectures')
foreach architecture : architectures
  nvcc_command += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_command += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])
nvcc_options = {'command': nvcc_command, 'output': '@BASENAME@.o', 'depfile': '@BASENAME@.d'}

# Kernels belong to the copy of CUDA's runtime that is linked with them. Headrace's runtime comes
# from its archive, so that streams, graphs and launches all go through that copy.
ocr_cuda_kernels = static_library(
  'ocr-cuda-kernels',
  kernel_host_sources,
  'cublas_library.cpp',
  custom_target(input: 'kernels.cu', kwargs: nvcc_options),
  build_by_default: false,
  cpp_args: '-DHEADRACE_CUDA_LIBRARIES="@0@"'.format(cuda_libraries),
  link_with: [gpu_runtime, gpu_transfer],
  dependencies: [cuda_headers, cuda_runtime, fmt, ocr_base_dep],
)
