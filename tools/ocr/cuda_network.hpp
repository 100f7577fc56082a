#pragma once

#include <deque>
#include <memory>

#include "gpu/blas.hpp"
#include "gpu/lines.hpp"
#include "gpu/lstm.hpp"
#include "gpu/rows.hpp"
#include "gpu/runtime.hpp"
#include "ocr/cuda_backend.hpp"
#include "ocr/network.hpp"

namespace headrace::ocr {

/// The layers' forward and backward passes on one stream. Calls only queue their work. All pointers
/// are to device memory, and matrices have a row for each frame, as gpu/lines.hpp describes.
class CudaNetwork {
 public:
  CudaNetwork(gpu::StreamHandle stream, const Architecture& architecture, Precision precision);

  bool tuned() const { return tuned_; }

  struct Pass {
    gpu::Lines lines{};
    const float* frames = nullptr;
    const float* weights = nullptr;
    float dropout = 0;
    std::uint64_t dropout_key = 0;
  };

  /// Returns the scores, which last until the next call, and are the caller's to overwrite.
  float* forward(const Pass& pass);

  /// Follows forward(), and writes `scale` times the gradient of all weights, in the Layout.
  void backward(const Pass& pass, const float* score_gradient, float scale, float* gradient);

 private:
  /// What a layer's forward pass leaves for its backward pass.
  struct Activations {
    explicit Activations(gpu::StreamHandle stream)
        : gates(stream), cells(stream), outputs(stream), dropped(stream) {}

    gpu::DeviceArray<float> gates;
    gpu::DeviceArray<float> cells;
    gpu::DeviceArray<float> outputs;
    gpu::DeviceArray<float> dropped;
  };

  void forward_layer(const Pass& pass, int layer);
  void backward_layer(const Pass& pass, int layer, float scale, float* gradient);
  const float* input_of(const Pass& pass, int layer) const;
  gpu::LstmLayer recurrent_part(const Pass& pass, int layer) const;
  gpu::Operand joined(const Pass& pass, const gpu::Join& join);

  gpu::StreamHandle stream_;
  Architecture architecture_;
  Layout layout_;
  bool tuned_;
  gpu::Blas blas_;
  std::unique_ptr<gpu::Recurrence> recurrence_;
  std::deque<Activations> layers_;
  gpu::DeviceArray<float> joined_;
  gpu::DeviceArray<float> scores_;
  gpu::DeviceArray<float> output_gradient_;  // Of the layer that the backward pass has reached.
};

}  // namespace headrace::ocr
