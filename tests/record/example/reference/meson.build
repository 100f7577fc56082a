# Our example.proto for the full runtime, in TensorFlow's package, as many users' programs have it.
reference_source = custom_target(
  input: meson.project_source_root() / 'record/example/example.proto',
  output: 'example.proto',
  command: ['sed', '/^option /d; s/^package .*/package tensorflow;/', '@INPUT@'],
  capture: true,
)
reference_proto = custom_target(
  input: reference_source,
  output: compile_proto['output'],
  command: [protoc, '--proto_path=@OUTDIR@', '--cpp_out=@OUTDIR@', '@INPUT@'],
)
reference_messages = static_library(
  'reference-messages',
  'encode.cpp',
  reference_proto,
  dependencies: protobuf,
  include_directories: private_headers,
  override_options: test_options + ['unity=off', 'warning_level=0'],
)

test(
  'own example.proto',
  executable(
    'own-proto',
    'own_proto.cpp',
    dependencies: headrace_dep,
    include_directories: private_headers,
    link_with: reference_messages,
    override_options: test_options,
  ),
)
