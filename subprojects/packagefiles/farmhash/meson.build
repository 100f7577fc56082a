project('farmhash', 'cpp', version: '1.1')

farmhash_dep = declare_dependency(
  link_with: static_library('farmhash', 'src/farmhash.cc', cpp_args: '-w', gnu_symbol_visibility: 'hidden'),
  include_directories: 'src',
)
