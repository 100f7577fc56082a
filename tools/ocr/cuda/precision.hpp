#pragma once

namespace headrace::ocr {

/// The values of `--precision`: how a GPU multiplies. Weights, state and sums are always float32.
enum class Precision {
  mixed,    ///< As tf32, but layers of up to 128 units recur on the tuned path, in float16.
  tf32,     ///< The general path, on the tensor cores.
  float32,  ///< The general path, with no rounding beyond float32's.
};

}  // namespace headrace::ocr
