# Only runtime.cpp includes CUDA's headers. The tests compile it again for their emulator, and share
# the rest with the real build.

gpu_public_headers = include_directories('include')
gpu_runtime_sources = files('runtime.cpp')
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
  dependencies: [fmt, headrace_dep, read_ahead_dep, threads],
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

gpu_runtime = static_library(
  'gpu-runtime',
  gpu_runtime_sources,
  dependencies: [cuda_headers, fmt, headrace_dep],
  kwargs: gpu_library_options,
)

# For any program: <headrace/gpu.hpp> and <headrace/gpu/...>.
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
install_subdir('include/headrace', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  headrace_gpu,
  description: 'Headrace batches in GPU memory',
  requires: 'headrace',
)
