# Only the files in gpu_runtime_sources, gpu_blas_sources and kernels.cu include CUDA's headers. The
# tests compile those again for their emulator, and share all the rest with the real build.

gpu_public_headers = include_directories('include')
gpu_runtime_sources = files('runtime.cpp')
gpu_blas_sources = files('blas.cpp')
gpu_library_options = {
  'build_by_default': false,
  'gnu_symbol_visibility': 'inlineshidden',
  'include_directories': [private_headers, gpu_public_headers],
}

gpu_transfer = static_library(
  'gpu-transfer',
  'transfer.cpp',
  dependencies: headrace_dep,
  kwargs: gpu_library_options,
)
gpu_stage = static_library(
  'gpu-stage',
  'stage.cpp',
  dependencies: [fmt, headrace_dep, threads],
  kwargs: gpu_library_options,
)

cuda_option = get_option('cuda').disable_auto_if(meson.is_subproject())
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: cuda_option)
have_cuda = nvcc.found()
if have_cuda
  # This fails for a toolkit before 12, and for one that does not support the installed g++.
  probe = run_command(nvcc, '-std=c++20', '-x', 'cu', '-E', '/dev/null', check: false)
  have_cuda = cuda_option.require(probe.returncode() == 0, error_message: probe.stderr()).allowed()
endif
if have_cuda
  toolkit = run_command('realpath', nvcc, check: true).stdout().strip()
  fs = import('fs')
  toolkit = fs.parent(fs.parent(toolkit))
  if fs.is_dir(toolkit / 'targets' / host_machine.cpu_family() + '-linux')
    toolkit = toolkit / 'targets' / host_machine.cpu_family() + '-linux'
  endif
  cuda_libraries = fs.is_dir(toolkit / 'lib64') ? toolkit / 'lib64' : toolkit / 'lib'
  cuda_headers = declare_dependency(
    compile_args: toolkit == '/usr' ? [] : ['-isystem' + toolkit / 'include'],
  )
  # Linked statically, the runtime starts without a driver, and reports that there is none.
  cudart = cpp.find_library(
    'cudart_static',
    dirs: cuda_libraries,
    has_headers: ['cuda_runtime_api.h', 'cublas_v2.h'],
    header_dependencies: cuda_headers,
    required: cuda_option,
  )
  have_cuda = cudart.found()
endif
summary('CUDA', have_cuda, bool_yn: true)
if not have_cuda
  subdir_done()
endif

cuda_runtime = [cudart, dependency('dl'), cpp.find_library('rt'), threads]

# Meson's own CUDA support does not rebuild a .cu file when a header changes.
nvcc_command = [
  nvcc,
  ['-std=c++20', '-O3', '--ftz=true', '--expt-relaxed-constexpr', '--threads=2', '-lineinfo'],
  ['-Xcompiler=-fPIC,-Wall,-Wextra', '-Xptxas=--warn-on-spills,--warn-on-local-memory-usage'],
  get_option('werror') ? ['-Werror=all-warnings', '-Xptxas=--warning-as-error'] : [],
  ['-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'lib/include'],
  ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
]
architectures = get_option('gpu_architectures')
foreach architecture : architectures
  nvcc_command += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_command += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])
nvcc_options = {'command': nvcc_command, 'output': '@BASENAME@.o', 'depfile': '@BASENAME@.d'}

gpu_runtime = static_library(
  'gpu-runtime',
  gpu_runtime_sources,
  dependencies: [cuda_headers, fmt, headrace_dep],
  kwargs: gpu_library_options,
)

# For any program: <headrace/gpu.hpp>, which needs neither the kernels nor cuBLAS.
headrace_gpu = library(
  'headrace-gpu',
  link_whole: [gpu_runtime, gpu_stage, gpu_transfer],
  dependencies: [cuda_runtime, fmt, headrace_dep],
  link_args: export_args,
  link_depends: exports_map,
  kwargs: installed_library,
)
headrace_gpu_dep = declare_dependency(
  link_with: headrace_gpu,
  include_directories: gpu_public_headers,
  dependencies: headrace_dep,
)
meson.override_dependency('headrace-gpu', headrace_gpu_dep.as_system())
install_headers('include/headrace/gpu.hpp', subdir: 'headrace')
import('pkgconfig').generate(
  headrace_gpu,
  description: 'Headrace batches in GPU memory',
  requires: 'headrace',
)

if not with_ocr
  subdir_done()
endif

# For the recogniser.
gpu_kernels_dep = declare_dependency(
  link_with: static_library(
    'gpu-kernels',
    gpu_blas_sources,
    'cublas_library.cpp',
    custom_target(input: 'kernels.cu', kwargs: nvcc_options),
    cpp_args: '-DHEADRACE_CUDA_LIBRARIES="@0@"'.format(cuda_libraries),
    link_with: [gpu_runtime, gpu_transfer],
    dependencies: [cuda_headers, cuda_runtime, fmt, headrace_dep],
    kwargs: gpu_library_options,
  ),
)
