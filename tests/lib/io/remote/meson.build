if not with_curl
  absent_test = executable(
    'test-remote',
    'absent_test.cpp',
    dependencies: [harness, headrace_dep],
    override_options: test_options,
  )
  test('remote', absent_test)
  subdir_done()
endif

# Never built, but it shows the other form's sources to the linter and to editors.
static_library(
  'remote-absent',
  meson.project_source_root() / 'lib/io/remote/absent.cpp',
  'absent_test.cpp',
  build_by_default: false,
  dependencies: [harness, headrace_dep],
)

remote_test_arguments = [
  '-DPYTHON="@0@"'.format(find_program('python3').full_path()),
  '-DSERVER_SCRIPT="@0@"'.format(meson.current_source_dir() / 'server.py'),
]
if with_recordtool
  remote_test_arguments += '-DRECORDTOOL="@0@"'.format(recordtool.full_path())
endif

# A program of their own, because they change its environment and fork it.
remote_tests = executable(
  'test-remote',
  'access_test.cpp',
  'credentials_test.cpp',
  'faults_test.cpp',
  'gcs_test.cpp',
  'minio_test.cpp',
  'reading_test.cpp',
  'redirects_test.cpp',
  'server.cpp',
  cpp_args: remote_test_arguments,
  dependencies: [harness, headrace_internal_dep],
  override_options: test_options,
)
test(
  'remote',
  remote_tests,
  args: '--test-suite-exclude=minio',
  depends: with_recordtool ? [recordtool] : [],
  timeout: 300,
)
skip_without_minio = 'command -v minio || { echo "There is no minio on the PATH."; exit 77; }; "$@"'
test(
  'remote with MinIO',
  find_program('sh'),
  args: ['-c', skip_without_minio, 'sh', remote_tests, '--test-suite=minio'],
  timeout: 300,
)
