#pragma once

#include <string_view>

#include "ocr/cuda/device.hpp"

namespace headrace::bench {

/// Times whole training steps (forward, CTC, backward and a momentum update), and returns the
/// median of unpadded frames a second. The models "small" and "deep" get one batch of 32 ragged
/// lines, and "default" batches of changing size. Throws std::invalid_argument for another name.
double train_frames_per_second(std::string_view model, ocr::Device device);

}  // namespace headrace::bench
