#pragma once

#include <cstddef>
#include <headrace/gpu/runtime.hpp>
#include <memory>

#include "ocr/cuda/kernels/blas.hpp"
#include "ocr/cuda/kernels/lines.hpp"

namespace headrace::gpu {

/// The part of one bidirectional LSTM layer that must run frame by frame. Products with the layer's
/// input, and all weight gradients, are left to the caller, who can do them for all rows at once.
struct LstmLayer {
  Lines lines{};
  int hidden = 0;
  const float* weights = nullptr;    ///< The forward direction's [hidden][4 hidden], then its bias.
  std::size_t direction_stride = 0;  ///< From there to the backward direction's.

  /// [rows][2][4 hidden], used three times over. It starts as the input's share of z. forward()
  /// leaves the gates' activations in it, and backward() the gradient of z.
  float* gates = nullptr;
  float* cells = nullptr;    ///< [rows][2][hidden], from forward().
  float* outputs = nullptr;  ///< [rows][2][hidden], from forward().
};

/// Runs LstmLayers of one hidden size on one stream.
class Recurrence {
 public:
  virtual ~Recurrence() = default;

  virtual void forward(const LstmLayer& layer) = 0;
  virtual void backward(const LstmLayer& layer, const float* output_gradient) = 0;
};

constexpr int persistent_units = 128;
constexpr bool fits_persistent(int hidden) { return hidden <= persistent_units && hidden % 2 == 0; }

/// The tuned path: one launch a pass, with float16 weights held in registers.
std::unique_ptr<Recurrence> persistent_recurrence(StreamHandle stream);

/// The general path: a cuBLAS product and a kernel for each frame. `blas` must outlive it.
std::unique_ptr<Recurrence> stepwise_recurrence(StreamHandle stream, const Blas& blas, int hidden);

}  // namespace headrace::gpu
