#pragma once

#include <optional>
#include <string>

#include "ocr/model/model.hpp"
#include "ocr/model/model_file.hpp"

namespace headrace::ocrtool {

/// Which model a command reads with, and how.
struct ModelChoice {
  std::string path{};
  std::optional<int> beam_width{};
  std::optional<float> language_weight{};

  ocr::Model load() const {
    ocr::Model model = ocr::load_model(path);
    model.beam_width = beam_width.value_or(model.beam_width);
    model.language_weight = language_weight.value_or(model.language_weight);
    return model;
  }
};

}  // namespace headrace::ocrtool
