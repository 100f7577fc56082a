project('utf8proc', 'c', version: '2.8.0')

static = '-DUTF8PROC_STATIC'
utf8proc_dep = declare_dependency(
  link_with: static_library('utf8proc', 'utf8proc.c', c_args: static, gnu_symbol_visibility: 'hidden'),
  compile_args: static,
  include_directories: '.',
)
