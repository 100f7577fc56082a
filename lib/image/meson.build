image_dependencies = [
  dependency('libexif', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libpng', include_type: 'system'),
]

image_dependencies += declare_dependency(
  link_with: static_library(
    'headrace-image-kernels',
    'fixed_point.cpp',
    'kernels.cpp',
    kwargs: vector_code,
  ),
)

lib_sources += files(
  'decode.cpp',
  'image.cpp',
  'jpeg.cpp',
  'png.cpp',
  'quick_png.cpp',
  'rearrange.cpp',
  'resize.cpp',
)
