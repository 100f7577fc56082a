# The sources are in tools/ocr/cli/. This folder gives the program its path in the build.
ocrtool = executable(
  'ocrtool',
  ocrtool_sources,
  link_with: world,
  dependencies: ocrtool_dependencies,
  # The time goes in the recogniser's library, and CLI11 takes long to optimise.
  override_options: [lightly_optimized],
  install: true,
  install_rpath: '$ORIGIN' / '..' / get_option('libdir'),
)
