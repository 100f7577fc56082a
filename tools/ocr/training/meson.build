event_proto = custom_target(input: 'event.proto', kwargs: compile_proto)
event_messages = static_library(
  'ocr-event-messages',
  event_proto,
  dependencies: protobuf,
  override_options: [lightly_optimized, 'unity=off', 'warning_level=0'],
)

ocr_replica_sources = files('ranks.cpp', 'replica.cpp')

# The training loop, and all that it keeps in a model directory.
ocr_training_dep = declare_dependency(
  link_with: static_library(
    'ocr-training',
    'checkpoint.cpp',
    'event_file.cpp',
    'fine_tuning.cpp',
    'hooks.cpp',
    'model_directory.cpp',
    'schedule.cpp',
    'trainer.cpp',
    ocr_replica_sources,
    event_proto[1],
    link_with: event_messages,
    dependencies: [fmt, ocr_dep, png_writer_dep, protobuf, text_dep],
    # The time goes in the back ends and the pipeline.
    override_options: [lightly_optimized],
  ),
  dependencies: ocr_dep,
)
