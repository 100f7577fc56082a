ops_sources += files(
  'checks.cpp',
  'crop_and_pad.cpp',
  'decode_image.cpp',
  'flip.cpp',
  'normalize.cpp',
  'random_resized_crop.cpp',
  'resize.cpp',
  'transpose.cpp',
)
