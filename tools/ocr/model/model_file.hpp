#pragma once

// Models on disk. docs/recogniser.md describes the format. Failures throw std::runtime_error,
// naming the file.

#include <filesystem>
#include <string>
#include <string_view>

#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// The files of a model directory: the lowest validation error, and the newest weights.
inline constexpr const char* best_model_name = "best.safetensors";
inline constexpr const char* last_model_name = "last.safetensors";

/// The bytes of a model file. Equal models give equal bytes. These two name no file if they throw.
std::string serialize_model(const Model& model);
Model parse_model(std::string_view bytes);

/// Replaces the file in one step, so that a failure leaves the old one.
void save_model(const Model& model, const std::filesystem::path& path);

/// Takes a file, or a model directory, which means its best model or else its last.
Model load_model(const std::filesystem::path& path);

}  // namespace headrace::ocr
