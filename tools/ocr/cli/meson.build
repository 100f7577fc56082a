# Of all that is built, only this program links MPI.
mpi = dependency('ompi-c', include_type: 'system', required: get_option('mpi'))
summary('MPI', mpi.found(), bool_yn: true)
world_options = {
  'build_by_default': false,
  'include_directories': tool_headers,
  'override_options': [lightly_optimized],
}
absent_world = static_library('mpi-absent', 'mpi_absent.cpp', kwargs: world_options)
world = absent_world
if mpi.found()
  world = static_library(
    'mpi-world',
    'mpi_world.cpp',
    cpp_args: '-DOMPI_SKIP_MPICXX',
    dependencies: mpi,
    kwargs: world_options,
  )
endif

ocrtool_dependencies = [
  json,
  ocr_training_dep,
  pages_dep,
  png_writer_dep,
  terminal_dep,
  typeset_dep,
]
ocrtool_sources = files(
  'eval.cpp',
  'hardware.cpp',
  'job.cpp',
  'main.cpp',
  'page_job.cpp',
  'placement.cpp',
  'predict.cpp',
  'prose.cpp',
  'report.cpp',
  'sources.cpp',
  'stop_signals.cpp',
  'synth.cpp',
  'train.cpp',
  'train_options.cpp',
  'train_report.cpp',
  'train_start.cpp',
)
