#pragma once

#include <memory>

#include "ocr/backend.hpp"

namespace headrace::ocr {

/// The values of `--precision`: how a GPU multiplies. Weights, state and sums are always float32.
enum class Precision {
  mixed,    ///< As tf32, but layers of up to 128 units recur on the tuned path, in float16.
  tf32,     ///< The general path, on the tensor cores.
  float32,  ///< The general path, with no rounding beyond float32's.
};

/// A back end on the first supported GPU, with all weights zero. Throws gpu::NoCard if there is no
/// GPU or the build has no CUDA, and Error if there is one that cannot be used.
std::unique_ptr<Backend> cuda_backend(const Architecture& architecture, Precision precision);

}  // namespace headrace::ocr
