#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ocr/cli/hardware.hpp"
#include "ocr/data/lines.hpp"
#include "ocr/model/model.hpp"
#include "ocr/training/hooks.hpp"
#include "ocr/training/trainer.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {

struct TrainOptions {
  std::vector<std::string> train{};
  std::vector<std::string> valid{};
  std::string model_dir{};
  std::optional<std::string> init_from{};
  ocr::RecordKeys keys{};
  ocr::Model model{};  ///< Its shape alone.
  ocr::Recipe recipe{};
  std::optional<std::int64_t> valid_steps{};
  std::int64_t patience = 10;
  ocr::Metric metric = ocr::Metric::cer;
  std::optional<int> beam_width{};
  std::optional<float> language_weight{};
  std::optional<Direction> direction{};
  ocr::CheckpointPlan checkpoints{};
  Hardware hardware{};
  bool json = false;

  /// The flags that were typed. With `init_from`, the rest of the shape is that model's.
  std::set<std::string> given{};

  /// `--preset classic`: the widely copied TensorFlow 1 recipe.
  void use_classic_preset();
};

/// The words that a flag takes. The first is the default.
template <typename Choice>
using Choices = std::vector<std::pair<std::string, Choice>>;

inline const Choices<ocr::Optimizer> optimizer_choices{{"adam", ocr::Optimizer::adam},
                                                       {"momentum", ocr::Optimizer::momentum}};
inline const Choices<ocr::RateShape> schedule_choices{{"trapezoid", ocr::RateShape::trapezoid},
                                                      {"constant", ocr::RateShape::constant}};
inline const Choices<ocr::Metric> metric_choices{
    {"cer", ocr::Metric::cer}, {"label-error-rate", ocr::Metric::label_error_rate}};

inline const Choices<std::optional<Direction>> direction_choices{
    {"auto", std::nullopt}, {"ltr", Direction::left_to_right}, {"rtl", Direction::right_to_left}};

/// All that the options say of the course of a run, apart from the model and the lines.
ocr::Settings settings_of(const TrainOptions& options);

/// All that the ranks of a job must be given alike, apart from the lines.
ocr::Settings shared_flags(const TrainOptions& options);

/// A line for each way in which the options ask for another shape than the model's.
std::vector<std::string> shape_changes(const TrainOptions& options, const ocr::Model& model);

/// The same for the direction, which fine-tuning may change.
std::optional<std::string> direction_change(const TrainOptions& options, const ocr::Model& model);

/// A line for each setting that is not as it was.
struct SettingChanges {
  std::vector<std::string> allowed{};
  std::vector<std::string> refused{};  ///< They would make nonsense of a checkpoint.
};
SettingChanges setting_changes(const ocr::Settings& now, const ocr::Settings& then);

}  // namespace headrace::ocrtool
