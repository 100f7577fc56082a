#pragma once

// All that a training run needs in order to go on. docs/formats.md describes the bytes.

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/data/survey.hpp"
#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// How far a run has come, over all the processes that have had a part in it.
struct Progress {
  std::int64_t steps = 0;
  double seconds = 0;        ///< To the end of the last step, with all that happened between steps.
  double input_seconds = 0;  ///< The part of them spent waiting for a batch.
  std::int64_t skipped_lines = 0;
  std::int64_t skipped_updates = 0;

  /// The step after which early stopping began to bring the run to its end, or 0.
  std::int64_t cooling_from = 0;

  bool operator==(const Progress&) const = default;
};

/// How well the weights after some step read.
struct Score {
  std::int64_t step = 0;
  double cer = 0;
  double label_error_rate = 0;

  bool operator==(const Score&) const = default;
};

/// What validation has shown so far.
struct Standing {
  std::optional<Score> latest{};
  std::optional<Score> best{};
  std::vector<float> best_weights{};
  std::int64_t stale = 0;  ///< Validations in a row that did not improve on the best.

  bool operator==(const Standing&) const = default;
};

/// The choices that a run was made with, by flag, for the next process to compare with its own.
using Settings = std::map<std::string, std::string>;

/// With only a model, it is the start of a run.
struct Checkpoint {
  Model model{};
  std::vector<float> first_moment{};  ///< As in State, like the next two.
  std::vector<float> second_moment{};
  std::int64_t updates = 0;
  std::string position{};  ///< Of the input pipeline.
  Progress progress{};
  Standing standing{};
  Settings settings{};
  Digest training_lines{};
  Digest validation_lines{};

  /// Only if there is a best score.
  Model best_model() const;

  bool operator==(const Checkpoint&) const = default;
};

/// The bytes are cut short or fail a checksum.
class DamagedCheckpoint : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Equal checkpoints give equal bytes. Throws if the weights are not finite.
std::string serialize_checkpoint(const Checkpoint& checkpoint);

/// Throws DamagedCheckpoint, or std::runtime_error for intact bytes that this release cannot use.
/// Either has a reason that can follow a file's name.
Checkpoint parse_checkpoint(std::string_view bytes);

}  // namespace headrace::ocr
