#pragma once

#include <memory>

#include "ocr/cpu/matrix.hpp"
#include "ocr/cpu/rows.hpp"
#include "ocr/model/network.hpp"

namespace headrace::ocr::cpu {

/// One direction of one layer. All the matrices that it is given have the same Rows, and clear
/// gaps.
class LayerDirection {
 public:
  virtual ~LayerDirection() = default;

  virtual void forward(const Rows& rows, ConstView inputs, View outputs) = 0;

  /// Writes its part of `gradient`, which is in the Layout, and spoils `by_outputs`.
  virtual void backward(const Rows& rows, ConstView inputs, Matrix& by_outputs,
                        float* gradient) = 0;

  /// After backward(), makes `to` the gradient by the inputs' columns from `first` on, plus what it
  /// held if `keep`. Several threads may call it at once.
  virtual void input_gradient(std::size_t first, View to, bool keep) const = 0;
};

/// `weights` must outlive the result.
std::unique_ptr<LayerDirection> layer_direction(const Layout& layout, const float* weights,
                                                std::size_t layer, std::size_t direction);

}  // namespace headrace::ocr::cpu
