ocrtool = executable(
  'ocrtool',
  'eval.cpp',
  'font.cpp',
  'hardware.cpp',
  'main.cpp',
  'predict.cpp',
  'prose.cpp',
  'report.cpp',
  'synth.cpp',
  'train.cpp',
  dependencies: [
    dependency('fontconfig', include_type: 'system'),
    dependency('freetype2', include_type: 'system'),
    dependency('libpng', include_type: 'system'),
    json,
    ocr_dep,
    terminal_dep,
  ],
  # The time goes in the recogniser's library, and CLI11 takes long to optimise.
  override_options: [lightly_optimized],
  install: true,
  install_rpath: '$ORIGIN' / '..' / get_option('libdir'),
)
