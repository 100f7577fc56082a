# The manual's example, for read_test.cpp and for the test of the installed files.
ocr_example = custom_target(
  input: meson.project_source_root() / 'docs/recogniser.md',
  output: 'ocr_example.hpp',
  command: ['sed', '-n', '/^```cpp$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

# The program as -Dmpi=disabled links it.
ocrtool_without_mpi = executable(
  'ocrtool-without-mpi',
  objects: ocrtool.extract_all_objects(recursive: false),
  link_with: absent_world,
  dependencies: ocrtool_dependencies,
)

tool_folders = [meson.current_build_dir()]
foreach tool : ['ocrtool', 'recordtool']
  tool_folders += meson.project_build_root() / 'tools' / tool
endforeach

ocrtool_test = executable(
  'ocrtool-test',
  'manual_test.cpp',
  'ranks_test.cpp',
  'read_test.cpp',
  'resume_test.cpp',
  'synth_test.cpp',
  'train_test.cpp',
  'url_test.cpp',
  'workshop.cpp',
  event_proto[1],
  ocr_example,
  cpp_args: [
    '-DHEADRACE_TOOL_PATH="@0@"'.format(':'.join(tool_folders)),
    '-DHEADRACE_DOCS="@0@"'.format(meson.project_source_root() / 'docs'),
    '-DHEADRACE_SERVER="@0@"'.format(meson.project_source_root() / 'tests/lib/io/remote/server.py'),
    '-DHEADRACE_HAS_CURL=@0@'.format(with_curl),
    '-DHEADRACE_HAS_MPI=@0@'.format(mpi.found()),
  ],
  link_with: ocr_toy_lines,
  dependencies: [headrace_ocr_dep, ocr_training_dep, protobuf, test_main],
  override_options: test_options,
)
test(
  'ocrtool',
  ocrtool_test,
  args: '--test-suite-exclude=mpirun',
  depends: [ocrtool, ocrtool_without_mpi, recordtool],
  timeout: 300,
)

if mpi.found() and find_program('mpirun', required: false).found()
  test('mpirun', ocrtool_test, args: '--test-suite=mpirun', depends: ocrtool, timeout: 300)
else
  test('mpirun', find_program('sh'), args: ['-c', 'echo "This needs Open MPI."; exit 77'])
endif
