#pragma once

#include <memory>
#include <string>

#include "ocr/cuda/precision.hpp"
#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// A back end with all weights zero. The supported GPUs go to the seats in order, one each. Throws
/// gpu::NoCard if there is no GPU or the build has no CUDA, and Error if there is one that cannot
/// be used, or there are fewer than seats.
std::unique_ptr<Backend> cuda_backend(const Architecture& architecture, Precision precision,
                                      const Seat& seat = {});

/// Bytes that are equal in processes that see the same GPUs. They are empty if it sees none.
std::string visible_gpus();

}  // namespace headrace::ocr
