highway = dependency('libhwy', include_type: 'system')
onednn = cpp.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.h')

# Highway includes this source once for each instruction set, so it cannot join a unity build.
ocr_kernels = static_library(
  'ocr-kernels',
  'cpu/kernels.cpp',
  dependencies: highway,
  include_directories: [private_headers, tool_headers],
  override_options: ['unity=off'],
)

# The network and its back ends, which know nothing of images, text or the pipeline.
ocr_backends_dep = declare_dependency(
  link_with: static_library(
    'ocr-backends',
    'cpu/ctc.cpp',
    'cpu/matrix.cpp',
    'cpu/shard.cpp',
    'cpu/team.cpp',
    'cpu_backend.cpp',
    'device.cpp',
    'network.cpp',
    link_with: ocr_kernels,
    dependencies: [fmt, highway, onednn, threads],
    include_directories: [private_headers, tool_headers],
  ),
  include_directories: [private_headers, tool_headers],
)
