ops_headers = include_directories('include')
install_subdir('include/headrace', install_dir: get_option('includedir'))

subdir('pipeline')

# Every source file below here is built, so a new op needs no line of its own, only a reconfigure.
list_sources = 'cd "$0" && find . -name "*.cpp" | cut -c 3- | LC_ALL=C sort'
ops_sources = files(
  run_command('sh', '-c', list_sources, meson.current_source_dir(), check: true).stdout().split(),
)
