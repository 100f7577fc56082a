#pragma once

#include <string_view>

#include "ocr/cuda/device.hpp"

namespace headrace::bench {

/// Times whole training steps (forward, CTC, backward and a momentum update) of the model "small"
/// or "deep" on one batch of 32 ragged lines, and returns unpadded frames a second at the median
/// step. Throws std::invalid_argument for another name.
double train_frames_per_second(std::string_view model, ocr::Device device);

}  // namespace headrace::bench
