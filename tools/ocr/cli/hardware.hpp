#pragma once

#include <memory>

#include "ocr/cuda/device.hpp"

namespace headrace::ocrtool {

/// What a command computes on.
struct Hardware {
  ocr::Device device = ocr::Device::automatic;
  ocr::Precision precision = ocr::Precision::mixed;
  int threads = 0;

  /// Says what `--device auto` took, and warns if there is a GPU that it passes over.
  std::unique_ptr<ocr::Backend> open_and_tell(const ocr::Architecture& architecture) const;
};

}  // namespace headrace::ocrtool
