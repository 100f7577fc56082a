# Each folder includes only those before it, and of the library only the installed headers:
# model, cpu, data, decode, cuda, training, cli.

ocr_headers = include_directories('include')
ocr_base_dep = declare_dependency(
  dependencies: headrace_dep,
  include_directories: [gpu_public_headers, ocr_headers, tool_headers],
)
onednn = cpp.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.h')

# Highway includes this source once for each instruction set, so it cannot join a unity build.
# Unoptimised, it would be too slow even to test.
ocr_cpu_kernels = static_library(
  'ocr-cpu-kernels',
  'cpu/kernels.cpp',
  dependencies: highway,
  include_directories: tool_headers,
  override_options: ['optimization=3', 'unity=off'],
)

# All that it takes to read lines on the CPU.
ocr_core_dep = declare_dependency(
  link_with: static_library(
    'ocr',
    'model/language_model.cpp',
    'model/model.cpp',
    'model/model_file.cpp',
    'model/network.cpp',
    'model/read_file.cpp',
    'model/safetensors.cpp',
    'cpu/backend.cpp',
    'cpu/cells.cpp',
    'cpu/ctc.cpp',
    'cpu/direction.cpp',
    'cpu/matrix.cpp',
    'cpu/rows.cpp',
    'cpu/shard.cpp',
    'cpu/team.cpp',
    'data/blobs.cpp',
    'data/feed.cpp',
    'data/frames.cpp',
    'data/ink.cpp',
    'data/lines.cpp',
    'data/mask.cpp',
    'data/mask_edge.cpp',
    'data/neighbours.cpp',
    'data/survey.cpp',
    'data/transparency.cpp',
    'decode/beam_search.cpp',
    'decode/confusions.cpp',
    'decode/error_rate.cpp',
    'decode/reading.cpp',
    'decode/transcript.cpp',
    link_with: ocr_cpu_kernels,
    dependencies: [boost, fmt, highway, json, ocr_base_dep, onednn, png_writer_dep, text_dep, tiff_dep, unicode_dep],
  ),
  dependencies: ocr_base_dep,
)

# For any program: <headrace/ocr.hpp>, which reads on the CPU.
headrace_ocr = library(
  'headrace-ocr',
  'decode/recognizer.cpp',
  dependencies: [fmt, ocr_core_dep],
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

subdir('cuda')
subdir('training')
subdir('cli')
