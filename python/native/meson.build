python_exports = meson.current_source_dir() / 'exports.map'
python_sources = files(
  'arguments.cpp',
  'arrays.cpp',
  'credentials.cpp',
  'errors.cpp',
  'function.cpp',
  'interpreter.cpp',
  'loop.cpp',
  'module.cpp',
  'ops.cpp',
  'plans.cpp',
  'queues.cpp',
  'records.cpp',
  'sheet.cpp',
)
