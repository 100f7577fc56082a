#pragma once

#include <string_view>

#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// The model with a class for each of `characters` that it lacks, after its own and before the
/// blank. Until it is trained, greedy decoding reads every line as before.
Model with_characters(const Model& model, std::u32string_view characters);

}  // namespace headrace::ocr
