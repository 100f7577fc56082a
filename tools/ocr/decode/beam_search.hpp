#pragma once

#include <cstdint>
#include <vector>

#include "ocr/cpu/matrix.hpp"

namespace headrace::ocr {

struct Hypothesis {
  std::vector<std::int64_t> classes{};
  double log_probability = 0;  ///< Summed over those of its paths that stayed in the beam.
};

/// CTC prefix search over one line's [frames][classes] scores, with the blank last. After each
/// frame it keeps exactly the `width` likeliest texts. Returns the best `count`, likeliest first,
/// and always at least one.
std::vector<Hypothesis> beam_search(cpu::ConstView scores, std::size_t width,
                                    std::size_t count = 1);

}  // namespace headrace::ocr
