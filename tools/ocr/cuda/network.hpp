#pragma once

#include <deque>
#include <headrace/gpu/runtime.hpp>
#include <memory>

#include "ocr/cuda/kernels/blas.hpp"
#include "ocr/cuda/kernels/depth_cell.hpp"
#include "ocr/cuda/kernels/lines.hpp"
#include "ocr/cuda/kernels/lstm.hpp"
#include "ocr/cuda/kernels/rows.hpp"
#include "ocr/cuda/precision.hpp"
#include "ocr/model/backend.hpp"
#include "ocr/model/network.hpp"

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
    BatchPart part{};
  };

  /// Returns the scores, which last until the next call, and are the caller's to overwrite.
  float* forward(const Pass& pass);

  /// Follows forward(), and writes `scale` times the gradient of all weights, in the Layout.
  void backward(const Pass& pass, const float* score_gradient, float scale, float* gradient);

 private:
  /// What a layer's forward pass leaves for its backward pass.
  struct Activations {
    explicit Activations(gpu::StreamHandle stream)
        : gates(stream),
          cells(stream),
          outputs(stream),
          dropped(stream),
          projected(stream),
          depth_gates(stream),
          depth_starts(stream),
          depth_outputs(stream) {}

    gpu::DeviceArray<float> gates;
    gpu::DeviceArray<float> cells;
    gpu::DeviceArray<float> outputs;
    gpu::DeviceArray<float> dropped;

    // For Cell::grid2lstm alone.
    gpu::DeviceArray<float> projected;
    gpu::DeviceArray<float> depth_gates;
    gpu::DeviceArray<float> depth_starts;
    gpu::DeviceArray<float> depth_outputs;
  };

  /// Where the gradient of the weights goes, and what it is multiplied by.
  struct Sink {
    float* gradient;
    float scale;
  };

  /// Some columns of a matrix that has a row for each frame.
  struct Columns {
    float* data;
    int stride;

    operator gpu::Operand() const { return {data, stride}; }
  };

  void forward_layer(const Pass& pass, int layer);
  void project(const Pass& pass, int layer);
  void forward_depth(const Pass& pass, int layer);

  void backward_layer(const Pass& pass, int layer, const Sink& sink);
  void backward_depth(const Pass& pass, int layer, const Sink& sink);
  void backward_projections(const Pass& pass, int layer, const Sink& sink);

  /// to = from block.
  void apply(const Pass& pass, gpu::Operand from, const Block& block, Columns to) const;
  /// The gradient by `from` of that product, plus what `to` held if `keep`.
  void pass_back(const Pass& pass, gpu::Operand by_result, const Block& block, Columns to,
                 bool keep) const;
  /// Its gradient by the block.
  void learn(const Pass& pass, gpu::Operand from, gpu::Operand by_result, const Block& block,
             const Sink& sink) const;

  bool grid() const { return architecture_.cell == Cell::grid2lstm; }
  /// One direction's half of [rows][2][per_unit hidden].
  Columns half(const gpu::DeviceArray<float>& both, int direction, int per_unit = 1) const;
  const float* output_of(int layer) const;
  gpu::Operand input_of(const Pass& pass, int layer) const;
  gpu::Operand cell_input(const Pass& pass, int layer, int direction) const;
  gpu::Operand cell_rows(const Pass& pass, int layer, int direction, int lag);
  gpu::LstmLayer recurrent_part(const Pass& pass, int layer) const;
  gpu::DepthCells depth_part(const Pass& pass, int layer) const;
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
  gpu::DeviceArray<float> projected_gradient_;
};

}  // namespace headrace::ocr
