#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ocr/cpu/matrix.hpp"
#include "ocr/model/language_model.hpp"

namespace headrace::ocr {

struct Hypothesis {
  std::vector<std::int64_t> classes{};
  double log_probability = 0;  ///< Summed over those of its paths that stayed in the beam.
};

/// Multiplies a text's probability by what the language model makes of each of its characters, and
/// of its end, to the power of `weight`. The default has no say.
struct Guide {
  LanguageModel language{};
  std::u32string_view alphabet{};
  double weight = 0;
};

/// CTC prefix search over one line's [frames][classes] scores, with the blank last. After each
/// frame it keeps exactly the `width` likeliest texts. Returns the best `count`, likeliest first,
/// and always at least one.
std::vector<Hypothesis> beam_search(cpu::ConstView scores, std::size_t width, std::size_t count = 1,
                                    const Guide& guide = {});

}  // namespace headrace::ocr
