# With a sanitizer, the module loads only if its runtime is preloaded, so it must be asked for.
python_option = get_option('python').disable_auto_if(
  meson.is_subproject() or get_option('b_sanitize') != 'none',
)
python = import('python').find_installation(required: python_option, pure: false)

with_python = false
if python.found()
  # Asking the interpreter finds pip's copy in pip's isolated build, and the system's otherwise.
  pybind11 = run_command(python, '-c', 'import pybind11; print(pybind11.get_include())', check: false)
  python_option = python_option.require(
    pybind11.returncode() == 0 and python.language_version().version_compare('>=3.10'),
    error_message: 'The module needs Python 3.10 or later, with pybind11',
  )
  if python_option.allowed()
    # Sheets are drawn by the tools' code.
    foreach name : ['CLI11', 'fontconfig', 'freetype2', 'fribidi']
      python_option = python_option.require(dependency(name, required: python_option).found())
    endforeach
  endif
  python_headers = python.dependency(required: python_option)
  with_python = python_option.allowed() and python_headers.found()
endif
summary({'Python': with_python}, bool_yn: true)
if not with_python
  subdir_done()
endif

# Naming the compiler's own folder would upset the order in which it finds the standard headers.
pybind11_folder = pybind11.stdout().strip()
pybind11_flags = pybind11_folder == '/usr/include' ? [] : ['-isystem' + pybind11_folder]

# PYTHONPATH=BUILD/python finds the package without installing it.
python_path = meson.current_build_dir()
