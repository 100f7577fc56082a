image_dependencies = [
  dependency('libexif', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libpng', include_type: 'system'),
  dependency('libwebp', include_type: 'system'),
  dependency('libwebpdemux', include_type: 'system'),
  cpp.find_library('gif', has_headers: 'gif_lib.h'),
]
cpp.has_header('stb/stb_image.h', required: true)

image_dependencies += declare_dependency(
  link_with: static_library(
    'headrace-image-kernels',
    'colour_kernels.cpp',
    'fixed_point.cpp',
    'huffman.cpp',
    'kernels.cpp',
    'standardize.cpp',
    kwargs: vector_code,
  ),
)

lib_sources += files(
  'augmentation.cpp',
  'blur.cpp',
  'bmp.cpp',
  'colour.cpp',
  'decode.cpp',
  'filter.cpp',
  'gif.cpp',
  'image.cpp',
  'jpeg.cpp',
  'mix.cpp',
  'move.cpp',
  'open_file.cpp',
  'orientation.cpp',
  'palette.cpp',
  'png.cpp',
  'quick_jpeg.cpp',
  'quick_png.cpp',
  'rearrange.cpp',
  'resize.cpp',
  'warp.cpp',
  'webp.cpp',
)
