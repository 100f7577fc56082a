# These open no file, so tests and fuzzers can call them.
label_file_sources = files(
  'file_names.cpp',
  'labels/image_names.cpp',
  'labels/label_file.cpp',
  'labels/rows.cpp',
  'labels/survey.cpp',
  'labels/table.cpp',
  'unicode.cpp',
)
libcsv = cpp.find_library('csv', has_headers: 'csv.h')
label_file_dep = declare_dependency(
  link_with: static_library(
    'label-file',
    label_file_sources,
    dependencies: [fmt, libcsv, terminal_dep, utf8proc],
    include_directories: [public_headers, tool_headers],
    override_options: [lightly_optimized],
  ),
  include_directories: tool_headers,
)

recordtool = executable(
  'recordtool',
  'cat.cpp',
  'convert/classes.cpp',
  'convert/convert.cpp',
  'convert/input_files.cpp',
  'convert/layouts.cpp',
  'convert/make_record.cpp',
  'convert/output_folder.cpp',
  'convert/paired_files.cpp',
  'convert/plan.cpp',
  'convert/report.cpp',
  'convert/shard_writer.cpp',
  'count.cpp',
  'index.cpp',
  'inspect/batch_view.cpp',
  'inspect/canvas.cpp',
  'inspect/inspect.cpp',
  'inspect/print_batch.cpp',
  'inspect/sheet.cpp',
  'inspect/sheet_entry.cpp',
  'main.cpp',
  'message.cpp',
  'profile.cpp',
  'repair.cpp',
  'scanner.cpp',
  'stats/feature_tally.cpp',
  'stats/histogram.cpp',
  'stats/print_stats.cpp',
  'stats/stats.cpp',
  'verify.cpp',
  dependencies: [headrace_internal_dep, json, label_file_dep, terminal_dep, tiff_dep, typeset_dep],
  # The time goes in the library, and CLI11 and the JSON library take long to optimise.
  override_options: [lightly_optimized, 'unity_size=40'],
  install: true,
  install_tag: 'bin',
)
