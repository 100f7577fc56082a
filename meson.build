project(
  'headrace',
  'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.1',
  default_options: [
    'buildtype=release',
    'cpp_std=c++20',
    'pkgconfig.relocatable=true',
    'unity=on',
    'unity_size=28',
    'warning_level=2',
  ],
)

# A project that has Headrace as a subproject gets the library alone, unless it asks for more.
with_ocr = get_option('ocr').disable_auto_if(meson.is_subproject()).allowed()
with_recordtool = get_option('recordtool').disable_auto_if(meson.is_subproject()).allowed()
with_tests = get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
with_tools = with_ocr or with_recordtool
summary({'recordtool': with_recordtool, 'Recogniser': with_ocr, 'Tests': with_tests}, bool_yn: true)

cpp = meson.get_compiler('cpp')
add_project_arguments(cpp.get_supported_arguments('-Wshadow'), language: 'cpp')

if meson.is_subproject()
  # The other project's warning flags and standard can reach our files, which it cannot mend.
  add_project_arguments('-w', language: 'cpp')
  if not get_option('cpp_std').contains('++2')
    add_project_arguments('-std=c++20', language: 'cpp')
  endif
endif
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # When g++ 12 optimises, these misfire inside std::string and fmt, and on nested initialisers.
  misfiring = ['-Wno-maybe-uninitialized', '-Wno-restrict', '-Wno-stringop-overflow']
  add_project_arguments(misfiring, language: 'cpp')
  if get_option('optimization') != '0'
    # And this one where it cleans up after an aggregate that is initialised within another.
    add_project_arguments('-Wno-maybe-uninitialized', language: 'cpp')
  endif
endif
if get_option('b_sanitize') == 'thread'
  # Asio has a fence, which the sanitizer cannot follow. A mutex orders all that we hand over.
  add_project_arguments(cpp.get_supported_arguments('-Wno-tsan'), language: 'cpp')
  # That macro changes the layout of protobuf's maps, which must match the system's library.
  add_project_arguments('-U__SANITIZE_THREAD__', '-D_GLIBCXX_TSAN=1', language: 'cpp')
endif

# No code here is replaced at load time, so calls within the library need no indirection.
add_project_arguments(cpp.get_supported_arguments('-fno-semantic-interposition'), language: 'cpp')

threads = dependency('threads')
# As 'system', it would put -isystem/usr/include in a static headrace.pc, and break #include_next.
boost = dependency('boost', version: '>=1.74')
highway = dependency('libhwy', include_type: 'system')
isal = dependency('libisal', include_type: 'system')
protobuf = dependency('protobuf', include_type: 'system')
zlib = dependency('zlib', include_type: 'system')
fmt = dependency('fmt', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
# It has no pkg-config file, by which dependency() could find the system's.
farmhash = cpp.find_library('farmhash', has_headers: 'farmhash.h', required: false)
farmhash = farmhash.found() ? farmhash : dependency('farmhash', include_type: 'system')
utf8proc = dependency('libutf8proc', include_type: 'system')

# Private headers are included by their path from here, as in "lib/threads/executor.hpp".
private_headers = include_directories('.')

# For code that takes long to optimise, and that no time is spent in.
lightly_optimized = get_option('optimization') in ['2', '3'] ? 'optimization=1' : 'optimization=0'

# Draws and pixels depend on the seed alone, whatever the CPU. A target's flags come last, so these
# also overrule a user's.
exact_arithmetic = ['-fno-fast-math', '-ffp-contract=off']

# Highway includes such a source once for each instruction set, so it cannot join a unity build.
# Unoptimised, it would be too slow even to test.
vector_code = {
  'cpp_args': exact_arithmetic,
  'dependencies': highway,
  'gnu_symbol_visibility': 'inlineshidden',
  'include_directories': [include_directories('lib/include'), private_headers],
  'override_options': ['optimization=3', 'unity=off'],
}

installed_library = {
  'install': true,
  'install_rpath': '$ORIGIN',
  # A release keeps programs' sources working, but not their binaries.
  'soversion': meson.project_version(),
}
exports_map = meson.current_source_dir() / 'lib/base/exports.map'
export_args = ['-Wl,--version-script=' + exports_map, '-Wl,-Bsymbolic-functions']

protoc = find_program('protoc', native: true)
compile_proto = {
  'output': ['@BASENAME@.pb.cc', '@BASENAME@.pb.h'],
  'command': [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@OUTDIR@', '@INPUT@'],
}

subdir('lib')
subdir('record')
subdir('ops')

public_headers = [lib_headers, record_headers, ops_headers]
library_dependencies = [boost, farmhash, fmt, highway, isal, json, protobuf, threads, utf8proc, zlib]
library_dependencies += [read_ahead_dep, text_dep, image_dependencies, record_dependencies, remote_dep]

message_headers = [example_proto[1], position_proto[1], step_index_proto[1]]
messages = static_library(
  'headrace-messages',
  example_proto,
  position_proto,
  step_index_proto,
  dependencies: protobuf,
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: private_headers,
  override_options: ['unity=off', 'warning_level=0'],
)

# The library is built once. Tests and recordtool link this archive, and so reach private code.
internal = static_library(
  'headrace-internal',
  [lib_sources, record_sources, ops_sources, message_headers],
  # The second lets a prefetch take a cache line for writing.
  cpp_args: [exact_arithmetic, cpp.get_supported_arguments('-mprfchw')],
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: [public_headers, private_headers],
  link_with: messages,
)
headrace_internal_dep = declare_dependency(
  dependencies: library_dependencies,
  include_directories: [public_headers, private_headers],
  link_with: internal,
  sources: message_headers,
)

headrace = library(
  'headrace',
  dependencies: library_dependencies,
  link_args: export_args,
  link_depends: exports_map,
  link_whole: internal,
  kwargs: installed_library,
)
headrace_dep = declare_dependency(
  dependencies: threads,
  include_directories: public_headers,
  link_with: headrace,
)
# As system headers, ours are exempt from the other project's warnings.
meson.override_dependency('headrace', headrace_dep.as_system())
import('pkgconfig').generate(
  headrace,
  description: 'Streams training data: fast, reproducible and exactly resumable',
)

subdir('lib/cmake')
subdir('gpu')
subdir('python')
if with_tools or with_python
  subdir('tools')
endif
if with_python
  subdir('python/native')
  subdir('python/headrace')
endif
if with_tests
  subdir('tests')
endif
