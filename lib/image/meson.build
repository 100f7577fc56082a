image_dependencies = [
  dependency('libexif', include_type: 'system'),
  dependency('libhwy', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libpng', include_type: 'system'),
]

# Highway includes this source once for each instruction set, so it cannot join a unity build.
# Unoptimised, it would be too slow even to test.
image_dependencies += declare_dependency(
  link_with: static_library(
    'headrace-image-kernels',
    'kernels.cpp',
    cpp_args: '-ffp-contract=off',
    dependencies: image_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: private_headers,
    override_options: ['optimization=3', 'unity=off'],
  ),
)

lib_sources += files('decode.cpp', 'image.cpp', 'jpeg.cpp', 'png.cpp', 'rearrange.cpp', 'resize.cpp')
