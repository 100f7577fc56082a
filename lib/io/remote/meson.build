libcurl = dependency(
  'libcurl',
  include_type: 'system',
  required: get_option('curl'),
  version: '>=7.85',
)
libcrypto = dependency('libcrypto', include_type: 'system', required: get_option('curl'))
pugixml = dependency('pugixml', include_type: 'system', required: get_option('curl'))
with_curl = libcurl.found() and libcrypto.found() and pugixml.found()
summary({'URLs': with_curl}, bool_yn: true)

remote_sources = files('absent.cpp')
remote_libraries = []
if with_curl
  remote_libraries = [libcrypto, libcurl, pugixml]
  remote_sources = files(
    'address.cpp',
    'attempt.cpp',
    'bucket.cpp',
    'command.cpp',
    'credentials.cpp',
    'download.cpp',
    'gcs.cpp',
    'keyring.cpp',
    'look_up.cpp',
    'rate_limits.cpp',
    'refusal.cpp',
    'route.cpp',
    's3.cpp',
    'settings.cpp',
    'signature.cpp',
    'transfer.cpp',
    'vendor_commands.cpp',
  )
endif

remote_dep = declare_dependency(
  dependencies: remote_libraries,
  link_with: static_library(
    'headrace-remote',
    'object.cpp',
    remote_sources,
    dependencies: [fmt, json, remote_libraries, threads],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: [lib_headers, private_headers],
    # The time goes in libcurl, the kernel and copying.
    override_options: [lightly_optimized],
  ),
)
