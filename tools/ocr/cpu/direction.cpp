#include "ocr/cpu/direction.hpp"

#include "ocr/cpu/cells.hpp"

namespace headrace::ocr::cpu {
namespace {

class LstmDirection final : public LayerDirection {
 public:
  LstmDirection(const DirectionBlocks& blocks, const float* weights, std::size_t direction)
      : cell_(blocks.time, weights, direction) {}

  void forward(const Rows& rows, ConstView inputs, View outputs) override {
    cell_.forward(rows, inputs, outputs);
  }

  void backward(const Rows& rows, ConstView /*inputs*/, Matrix& by_outputs,
                float* gradient) override {
    cell_.backward(rows, by_outputs, gradient);
  }

  void input_gradient(std::size_t first, View to, bool keep) const override {
    cell_.input_gradient(first, to, keep);
  }

 private:
  TimeCell cell_;
};

class GridDirection final : public LayerDirection {
 public:
  GridDirection(const DirectionBlocks& blocks, const float* weights, std::size_t direction)
      : blocks_(blocks),
        weights_(weights),
        units_(blocks.project_input.columns),
        time_(blocks.time, weights, direction),
        depth_(blocks.depth, weights) {}

  void forward(const Rows& rows, ConstView inputs, View outputs) override {
    for (Matrix* matrix : {&projected_, &starts_, &hidden_}) rows.shape(*matrix, units_);
    multiply({inputs}, {view_of(weights_, blocks_.project_input)}, projected_);
    multiply({inputs}, {view_of(weights_, blocks_.project_cell)}, starts_);
    time_.forward(rows, projected_, hidden_);
    depth_.forward(rows, projected_, hidden_, starts_, outputs);
  }

  void backward(const Rows& rows, ConstView inputs, Matrix& by_outputs, float* gradient) override {
    depth_.backward(rows, by_outputs, starts_, gradient);
    depth_.input_gradient(0, projected_, false);
    depth_.input_gradient(units_, hidden_, false);
    time_.backward(rows, hidden_, gradient);
    time_.input_gradient(0, projected_, true);
    multiply(transposed(inputs), {projected_}, view_of(gradient, blocks_.project_input));
    multiply(transposed(inputs), {starts_}, view_of(gradient, blocks_.project_cell));
  }

  void input_gradient(std::size_t first, View to, bool keep) const override {
    const auto back = [&](const Block& block) {
      return transposed(view_of(weights_, block).row_range(first, to.columns));
    };
    multiply({projected_}, back(blocks_.project_input), to, keep);
    multiply({starts_}, back(blocks_.project_cell), to, true);
  }

 private:
  DirectionBlocks blocks_;
  const float* weights_;
  std::size_t units_;
  TimeCell time_;
  DepthCell depth_;

  // The backward pass replaces each of these with the gradient by it.
  Matrix projected_;
  Matrix starts_;
  Matrix hidden_;
};

}  // namespace

std::unique_ptr<LayerDirection> layer_direction(const Layout& layout, const float* weights,
                                                std::size_t layer, std::size_t direction) {
  const DirectionBlocks& blocks = layout.layers[layer].of(direction);
  if (layout.cell == Cell::lstm) return std::make_unique<LstmDirection>(blocks, weights, direction);
  return std::make_unique<GridDirection>(blocks, weights, direction);
}

}  // namespace headrace::ocr::cpu
