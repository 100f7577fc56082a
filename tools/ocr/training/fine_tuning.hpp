#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// The model with a class for each of `characters` that it lacks, after its own and before the
/// blank. Until it is trained, greedy decoding reads every line as before.
Model with_characters(const Model& model, std::u32string_view characters);

/// Readies the model's order and language model for these transcriptions, which are in reading
/// order. What it knew of a language stays, if that helps with them.
void learn_language(Model& model, std::vector<std::u32string> lines);

}  // namespace headrace::ocr
