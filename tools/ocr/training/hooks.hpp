#pragma once

// The hooks of run_loop(), in the order that they must run. The first three decide, from the
// trainer's state alone, and run on every rank. The last two write, have no say in the weights, and
// run on the chief alone.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <optional>
#include <string>

#include "ocr/training/event_file.hpp"
#include "ocr/training/loop.hpp"
#include "ocr/training/model_directory.hpp"

namespace headrace::ocr {

struct ValidationPlan {
  std::int64_t every_steps = 1;
  bool at_step_zero = false;  ///< For weights that are worth something already.
  int threads = 0;
};

/// About an epoch, but long enough that `measured_lines` take little of the time.
std::int64_t default_validation_steps(std::int64_t training_lines, std::int64_t measured_lines,
                                      std::int64_t batch_size);

/// Reads `lines` as planned, and at the end of the run. The ranks share them, and all get the
/// same score. A request to stop cuts it short.
Hook validation(const Dataset& lines, const ValidationPlan& plan);

/// Which of a Score's rates counts.
enum class Metric { cer, label_error_rate };

/// Keeps the weights with the lowest error. Of equals it keeps the latest, but that is no
/// improvement.
Hook keep_best(Metric metric);

/// Cools the run down after `patience` validations in a row without improvement. 0 means never.
Hook early_stopping(std::int64_t patience);

/// Lets a run that stopped early go on, if `patience` has been raised since.
void reconsider_early_stop(Checkpoint& checkpoint, std::int64_t patience);

/// Writes figures, scores and samples. `lines` are those of validation(), and `name` heads their
/// tags. The file must outlive the hook.
Hook summaries(EventFile& events, const Dataset& lines, const std::string& name);

struct CheckpointPlan {
  std::optional<std::int64_t> every_steps{};
  double every_seconds = 60;
  int keep = 3;
};

/// Saves as planned, at each new best and at the last turn. The directory must outlive the hook.
Hook checkpoints(ModelDirectory& directory, const CheckpointPlan& plan);

}  // namespace headrace::ocr
