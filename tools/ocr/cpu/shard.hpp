#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ocr/cpu/direction.hpp"
#include "ocr/cpu/matrix.hpp"
#include "ocr/cpu/rows.hpp"
#include "ocr/model/backend.hpp"
#include "ocr/model/network.hpp"

namespace headrace::ocr::cpu {

struct Line {
  std::size_t place = 0;  ///< In the batch as given.
  ConstView frames{};     ///< Without padding.
  std::span<const std::int64_t> label{};
};

struct Dropout {
  float share = 0;
  std::uint64_t key = 0;
  BatchPart part{};
};

/// Some lines of a batch on their way through the network and back. Direction 0 is forward and 1 is
/// backward. Within one stage, calls for different directions or lines may run at the same time.
class Shard {
 public:
  /// `layout` and `weights` must outlive the shard.
  Shard(const Layout& layout, const float* weights);

  /// Copies the frames. There must be a line, and the longest come first.
  void load(std::vector<Line> lines, Dropout dropout);
  const std::vector<Line>& lines() const { return lines_; }

  /// Bottom layer first.
  void forward(std::size_t layer, std::size_t direction);

  /// Runs the output layer on one line. Before backward(), replace the scores by their gradient.
  View scores(std::size_t line);

  /// Top layer first. Together the calls write all of `gradient`, which is in the Layout.
  void backward(std::size_t layer, std::size_t direction, float* gradient);

 private:
  void apply_dropout(std::size_t layer, std::size_t direction, View values) const;
  void output_layer_gradient(std::size_t direction, float* gradient) const;

  const Layout& layout_;
  const float* weights_;
  std::size_t hidden_;
  std::vector<Line> lines_;
  Dropout dropout_;
  Rows rows_;
  std::vector<Matrix> inputs_;  // Of each layer, then of the output layer.
  std::vector<std::array<std::unique_ptr<LayerDirection>, 2>> layers_;
  std::array<Matrix, 2> by_outputs_;
  Matrix scores_;
};

}  // namespace headrace::ocr::cpu
