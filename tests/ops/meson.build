# These link the library as its users do.
ops_tests = executable(
  'test-ops',
  'batch_test.cpp',
  'combine_test.cpp',
  'conformance_test.cpp',
  'file_ranges_test.cpp',
  'files_test.cpp',
  'going_on_test.cpp',
  'leak_test.cpp',
  'loss_test.cpp',
  'map_test.cpp',
  'meaning_test.cpp',
  'mixing_test.cpp',
  'order_test.cpp',
  'pipeline_test.cpp',
  'queue_runner_test.cpp',
  'random_access_test.cpp',
  'random_chain_test.cpp',
  'rank_test.cpp',
  'resume_test.cpp',
  'rewrite_test.cpp',
  'stored_position_test.cpp',
  'user_op_test.cpp',
  cpp_args: '-DHEADRACE_FIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  dependencies: [harness, headrace_dep, zlib],
  override_options: test_options,
)
test('ops', ops_tests, args: '--test-suite-exclude=chains,long', timeout: 600)
test('random chains', ops_tests, args: '--test-suite=chains', timeout: 600)
if get_option('b_sanitize') == 'none'
  test('more random chains', ops_tests, args: '--test-suite=long', priority: 1, timeout: 600)
endif

# The static form of clang's runtime has an operator new that this test could not replace.
memory_link_args = []
runtime_folder = ''
if cpp.get_id() == 'clang' and get_option('b_sanitize') == 'thread'
  name = 'libclang_rt.tsan-@0@.so'.format(host_machine.cpu_family())
  runtime = run_command(cpp.cmd_array(), '-print-file-name=' + name, check: true).stdout().strip()
  memory_link_args = ['-shared-libsan']
  runtime_folder = import('fs').parent(runtime)
endif

test(
  'memory',
  executable(
    'test-memory',
    'memory_test.cpp',
    build_rpath: runtime_folder,
    dependencies: [harness, headrace_internal_dep],
    link_args: memory_link_args,
    override_options: test_options,
  ),
  timeout: 600,
)
