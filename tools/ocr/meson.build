highway = dependency('libhwy', include_type: 'system')
onednn = cpp.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.h')

# Highway includes this source once for each instruction set, so it cannot join a unity build.
# Unoptimised, it would be too slow even to test.
ocr_kernels = static_library(
  'ocr-kernels',
  'cpu/kernels.cpp',
  dependencies: highway,
  include_directories: [private_headers, tool_headers],
  override_options: ['optimization=3', 'unity=off'],
)

# The network and its back ends, which know nothing of images or text. This lacks only
# cuda_backend() and cuda_feed(), so that the tests can supply them on their emulator.
ocr_cpu_dep = declare_dependency(
  link_with: static_library(
    'ocr-backends',
    'cpu/cells.cpp',
    'cpu/ctc.cpp',
    'cpu/direction.cpp',
    'cpu/matrix.cpp',
    'cpu/rows.cpp',
    'cpu/shard.cpp',
    'cpu/team.cpp',
    'cpu_backend.cpp',
    'cuda_trial.cpp',
    'device.cpp',
    'feed.cpp',
    'network.cpp',
    'ranks.cpp',
    'replica.cpp',
    link_with: ocr_kernels,
    dependencies: [fmt, headrace_dep, highway, onednn, threads],
    include_directories: [private_headers, tool_headers],
  ),
  dependencies: headrace_dep,
  include_directories: [private_headers, tool_headers],
)

ocr_cuda_options = {
  'build_by_default': false,
  'dependencies': [fmt, ocr_cpu_dep],
}
ocr_cuda = static_library(
  'ocr-cuda',
  'cuda_backend.cpp',
  'cuda_batch.cpp',
  'cuda_feed.cpp',
  'cuda_network.cpp',
  include_directories: gpu_public_headers,
  kwargs: ocr_cuda_options,
)
ocr_cuda_absent = static_library('ocr-cuda-absent', 'cuda_absent.cpp', kwargs: ocr_cuda_options)
if have_cuda
  ocr_backends_dep = declare_dependency(
    link_with: ocr_cuda,
    dependencies: [gpu_kernels_dep, headrace_gpu_dep, ocr_cpu_dep],
  )
else
  ocr_backends_dep = declare_dependency(link_with: ocr_cuda_absent, dependencies: ocr_cpu_dep)
endif

# The whole recogniser. It sees the pipeline through the installed headers alone.
ocr_headers = include_directories('include')
ocr_core_dep = declare_dependency(
  link_with: static_library(
    'ocr',
    'beam_search.cpp',
    'confusions.cpp',
    'error_rate.cpp',
    'frames.cpp',
    'lines.cpp',
    'model.cpp',
    'model_file.cpp',
    'reading.cpp',
    'safetensors.cpp',
    'survey.cpp',
    'transcript.cpp',
    'unicode.cpp',
    'whole_file.cpp',
    dependencies: [checksum_dep, fmt, headrace_dep, json, ocr_cpu_dep, tiff_dep, utf8proc],
    include_directories: ocr_headers,
  ),
  dependencies: ocr_cpu_dep,
  include_directories: ocr_headers,
)
ocr_dep = declare_dependency(dependencies: [ocr_core_dep, ocr_backends_dep])

# For any program: <headrace/ocr.hpp>, which reads on the CPU.
headrace_ocr = library(
  'headrace-ocr',
  'recognizer.cpp',
  dependencies: [fmt, ocr_core_dep],
  link_with: ocr_cuda_absent,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  override_options: [lightly_optimized],
  kwargs: installed_library,
)
headrace_ocr_dep = declare_dependency(
  link_with: headrace_ocr,
  include_directories: ocr_headers,
  dependencies: headrace_dep,
)
meson.override_dependency('headrace-ocr', headrace_ocr_dep.as_system())
install_headers('include/headrace/ocr.hpp', subdir: 'headrace')
import('pkgconfig').generate(
  headrace_ocr,
  description: 'Reads images of text lines with a model from ocrtool',
  requires: 'headrace',
)

subdir('training')
