# These link the library as its users do.
ops_tests = executable(
  'test-ops',
  'batching/batch_test.cpp',
  'batching/ragged_test.cpp',
  'chains/conformance_test.cpp',
  'chains/meaning_test.cpp',
  'chains/random_chain_test.cpp',
  'combine/combine_test.cpp',
  'engine/random_access_test.cpp',
  'engine/user_op_test.cpp',
  'episodes/steps_test.cpp',
  'order/leak_test.cpp',
  'order/loss_test.cpp',
  'order/mixing_test.cpp',
  'order/order_test.cpp',
  'packing/pack_test.cpp',
  'pipeline/going_on_test.cpp',
  'pipeline/pipeline_test.cpp',
  'pipeline/resume_test.cpp',
  'pipeline/stored_position_test.cpp',
  'ranks/rank_test.cpp',
  'rewrites/rewrite_test.cpp',
  'rows/map_test.cpp',
  'rows/tensor_test.cpp',
  'sources/file_ranges_test.cpp',
  'sources/files_test.cpp',
  'sources/queue_runner_test.cpp',
  'sources/tfds_test.cpp',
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
    'engine/memory_test.cpp',
    build_rpath: runtime_folder,
    dependencies: [harness, headrace_internal_dep],
    link_args: memory_link_args,
    override_options: test_options,
  ),
  timeout: 600,
)
