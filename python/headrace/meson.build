native_module = python.extension_module(
  '_native',
  python_sources,
  cpp_args: pybind11_flags,
  dependencies: [headrace_internal_dep, python_headers.as_system(), sheet_dep],
  link_args: '-Wl,--version-script=' + python_exports,
  link_depends: python_exports,
  link_whole: internal,  # Nothing else refers to an op that is found by its name.
  # The time goes in the library and the interpreter.
  override_options: [lightly_optimized],
  install: true,
  install_tag: 'python-runtime',
  subdir: 'headrace',
)

python_package = [native_module]
foreach name : [
  '__init__.py',
  '_agreement.py',
  '_augment.py',
  '_columns.py',
  '_credentials.py',
  '_dataset.py',
  '_epoch.py',
  '_errors.py',
  '_fields.py',
  '_functions.py',
  '_images.py',
  '_length.py',
  '_loader.py',
  '_native.pyi',
  '_node.py',
  '_packing.py',
  '_pickling.py',
  '_pipeline.py',
  '_queues.py',
  '_random.py',
  '_rank.py',
  '_records.py',
  '_runners.py',
  '_sheet.py',
  '_sources.py',
  '_tfds.py',
  '_values.py',
  'jax.py',
  'py.typed',
]
  python.install_sources(name, subdir: 'headrace')
  python_package += import('fs').copyfile(name)
endforeach
subdir('torch')
alias_target('python-package', python_package)
