#pragma once

// The commands of ocrtool, one source file each. They return the exit status.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ocr/cli/hardware.hpp"
#include "ocr/cli/model_choice.hpp"
#include "ocr/cli/train_options.hpp"
#include "ocr/data/lines.hpp"

namespace headrace::ocrtool {

struct SynthOptions {
  std::string output{};
  std::optional<std::int64_t> lines{};
  std::optional<std::string> text{};
  std::vector<std::string> fonts{};
  std::uint64_t seed = 0;
};

struct EvalOptions {
  ModelChoice model{};
  std::vector<std::string> records{};
  ocr::RecordKeys keys{};
  std::int64_t show = 0;
  std::int64_t confusions = 10;
  std::int64_t worst = 5;
  Hardware hardware{};
  bool json = false;
};

struct PredictOptions {
  ModelChoice model{};
  std::vector<std::string> inputs{};
  std::string image_key = ocr::RecordKeys().image;
  std::string output{};  ///< A folder for copies of PAGE and ALTO files, or empty.
  bool force = false;
  Hardware hardware{};
  bool json = false;
};

int synth(const SynthOptions& options);
int train(const TrainOptions& options);
int eval(const EvalOptions& options);
int predict(const PredictOptions& options);

}  // namespace headrace::ocrtool
