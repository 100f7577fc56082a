#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ocr/cpu/matrix.hpp"

namespace headrace::ocr::cpu {

/// Replaces one line's [frames][classes] scores by `scale` times the gradient of its CTC loss, and
/// returns that loss. The blank is the last class, and the label must fit: see frames_needed().
double ctc_loss_and_gradient(View scores, std::span<const std::int64_t> label, float scale);

/// The label's log-probability, from each frame's log-probabilities. The label must fit.
double ctc_log_probability(ConstView log_probabilities, std::span<const std::int64_t> label);

/// The best class of each frame, with repeats merged and then blanks removed.
std::vector<std::int64_t> greedy_decode(ConstView scores);

}  // namespace headrace::ocr::cpu
