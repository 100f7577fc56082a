fuzz_sources = files(
  '../record/example/oracle.cpp',
  'example.cpp',
  'framing.cpp',
  'image.cpp',
  'index.cpp',
  'ingredients.cpp',
  'labels.cpp',
  'main.cpp',
  'model.cpp',
  'pages.cpp',
  'png.cpp',
  'position.cpp',
  'step_index.cpp',
  'tensor.cpp',
  'tfds.cpp',
)
fuzz_dependencies = [headrace_internal_dep, label_file_dep, ocr_training_dep, pages_dep]
fuzz_dependencies += [terminal_dep, test_main]
if with_curl
  fuzz_sources += files('storage.cpp')
  fuzz_dependencies += declare_dependency(compile_args: '-DHEADRACE_HAS_CURL')
endif

# tools/fuzz and the asan step of .ci/run give this flag.
if '-fsanitize=fuzzer-no-link' not in get_option('cpp_args')
  # Never built, but it shows the sources to the linter and to editors.
  static_library('fuzz', fuzz_sources, build_by_default: false, dependencies: fuzz_dependencies)
  subdir_done()
endif

fuzz = executable(
  'fuzz',
  fuzz_sources,
  dependencies: fuzz_dependencies,
  link_args: '-fsanitize=fuzzer',
)

# A few seconds each. A count and a seed keep these runs alike on busy and idle machines.
fuzz_runs = {
  'example': 4000,
  'framing': 2000,
  'image': 4000,
  'index': 2000,
  'labels': 4000,
  'model': 2000,
  'pages': 2000,
  'png': 6000,
  'position': 3000,
  'step-index': 2000,
  'tensor': 2000,
  'tfds': 6000,
}
if with_curl
  fuzz_runs += {'storage': 20000}
endif
foreach target, runs : fuzz_runs
  test(
    target,
    fuzz,
    args: ['--' + target, '-runs=@0@'.format(runs), '-seed=1', '-timeout=60'],
    suite: 'fuzz',
    timeout: 120,
  )
endforeach
