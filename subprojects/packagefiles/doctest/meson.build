project('doctest', version: '2.4.9')

# The release's own build file does not let <doctest/doctest.h> be found.
doctest_dep = declare_dependency(include_directories: '.')
