// The general recurrence: for each frame, one cuBLAS product for all lines in both directions, and
// one pointwise kernel. Launching those one by one would take longer than running them, so a graph
// holds a stretch of frames, and is replayed until the longest line has ended.
//
// A graph fixes its kernels' arguments. So the products work on scratch matrices that never move,
// and the kernels read the layer and the step number from device memory. One pair of graphs then
// serves every layer and batch, whatever its lengths.

#include <bit>
#include <map>

#include "ocr/cuda/kernels/lstm.hpp"
#include "ocr/cuda/kernels/lstm_cell.hpp"
#include "ocr/cuda/kernels/warps.hpp"

namespace headrace::gpu {
namespace {

constexpr int graph_steps = 16;

/// What changes between the replays of a graph.
struct Progress {
  LstmLayer layer;
  const float* output_gradient;
  int steps_done;
};

/// What does not. Going forward, `factors` is h as [2][lanes][hidden], and `products` its share of
/// z as [2][lanes][4 hidden]. Going back, both are [2][4][lanes][hidden]: each gate has a product
/// of its own, because four short sums keep more of the device busy than one long one.
struct Scratch {
  int lanes;  ///< Room for lines.
  int hidden;
  Progress* progress;
  float* weights;  ///< Forward [2][hidden][4 hidden]; going back, each direction's transpose.
  float* factors;
  float* products;
  float* carried;  ///< [2][lanes][hidden]: the cell, or its gradient.

  constexpr std::size_t units() const { return std::size_t{2} * lanes * hidden; }
  constexpr std::size_t matrix_size() const { return std::size_t{gate_count} * hidden * hidden; }
};

HEADRACE_KERNEL(block_threads) void begin_pass(Scratch scratch, Progress start, bool transpose) {
  const std::size_t item = this_item();
  if (item == 0) *scratch.progress = start;
  if (item >= 2 * scratch.matrix_size()) return;
  const std::size_t place = item % scratch.matrix_size();
  const std::size_t transposed =
      place % scratch.hidden * gate_count * scratch.hidden + place / scratch.hidden;
  const float* matrix =
      start.layer.weights + item / scratch.matrix_size() * start.layer.direction_stride;
  scratch.weights[item] = matrix[transpose ? transposed : place];
}

HEADRACE_KERNEL(warp_size) void end_stretch(Progress* progress) {
  if (thread_index() == 0) progress->steps_done += graph_steps;
}

/// A thread's unit of one line in one direction.
struct Unit {
  std::size_t item;
  int direction;
  int line;
  int index;
  Walk walk;
};

HEADRACE_DEVICE Unit this_unit(const Scratch& scratch, const Lines& lines) {
  const std::size_t item = this_item();
  const auto lane = static_cast<int>(item / scratch.hidden);
  const int direction = lane / scratch.lanes;
  const int line = lane % scratch.lanes;
  const bool used = direction < 2 && line < lines.count;
  return {item, direction, line, static_cast<int>(item % scratch.hidden),
          Walk(used ? lines.table[line] : Line{}, direction)};
}

HEADRACE_KERNEL(block_threads) void step_forward(Scratch scratch, int turn) {
  const LstmLayer layer = scratch.progress->layer;
  const int step = scratch.progress->steps_done + turn;
  const Unit unit = this_unit(scratch, layer.lines);
  if (!unit.walk.has(step)) return;

  const int hidden = scratch.hidden;
  float* row = layer.gates + unit.walk.offset(step, gate_count * hidden);
  const float* recurrent = scratch.products + (unit.item - unit.index) * gate_count;
  const float* bias =
      layer.weights + unit.direction * layer.direction_stride + scratch.matrix_size();
  Gates gates{};
  for (int gate = 0; gate < gate_count; ++gate) {
    const int column = gate * hidden + unit.index;
    gates[gate] = row[column] + bias[column] + recurrent[column];
  }
  float cell = scratch.carried[unit.item];
  const float output = cell_forward(gates, cell);

  for (int gate = 0; gate < gate_count; ++gate) row[gate * hidden + unit.index] = gates[gate];
  const std::size_t place = unit.walk.offset(step, hidden) + unit.index;
  layer.cells[place] = cell;
  layer.outputs[place] = output;
  scratch.carried[unit.item] = cell;
  scratch.factors[unit.item] = output;
}

HEADRACE_KERNEL(block_threads) void step_backward(Scratch scratch, int turn) {
  const Progress progress = *scratch.progress;
  const LstmLayer& layer = progress.layer;
  const Unit unit = this_unit(scratch, layer.lines);
  const int step = unit.walk.steps() - 1 - progress.steps_done - turn;
  if (!unit.walk.has(step)) return;

  const int hidden = scratch.hidden;
  const auto in_scratch = [&](int gate) {
    const std::size_t matrix = unit.direction * gate_count + gate;
    return (matrix * scratch.lanes + unit.line) * hidden + unit.index;
  };
  float* row = layer.gates + unit.walk.offset(step, gate_count * hidden);
  const std::size_t place = unit.walk.offset(step, hidden) + unit.index;
  float total = progress.output_gradient[place];
  Gates activations{};
  for (int gate = 0; gate < gate_count; ++gate) {
    total += scratch.products[in_scratch(gate)];
    activations[gate] = row[gate * hidden + unit.index];
  }
  const float previous_cell =
      step == 0 ? 0 : layer.cells[unit.walk.offset(step - 1, hidden) + unit.index];
  const Gates gradients = cell_backward(activations, layer.cells[place], previous_cell, total,
                                        scratch.carried[unit.item]);
  for (int gate = 0; gate < gate_count; ++gate) {
    row[gate * hidden + unit.index] = gradients[gate];
    scratch.factors[in_scratch(gate)] = gradients[gate];
  }
}

/// The scratch memory and the graphs for batches of up to `lanes` lines.
class Stepper {
 public:
  Stepper(StreamHandle stream, const Blas& blas, int lanes, int hidden)
      : stream_(stream),
        progress_(stream),
        weights_(stream),
        factors_(stream),
        products_(stream),
        carried_(stream),
        scratch_(allocate(lanes, hidden)),
        forward_(record(blas, gate_count * hidden, 2, step_forward)),
        backward_(record(blas, hidden, 2 * gate_count, step_backward)) {}

  /// Goes back if there is an `output_gradient`, and otherwise forward.
  void run(const LstmLayer& layer, const float* output_gradient) {
    const bool back = output_gradient != nullptr;
    factors_.zeros(gate_count * scratch_.units());
    carried_.zeros(scratch_.units());
    launch(stream_, thread_per_item(2 * scratch_.matrix_size()), begin_pass, scratch_,
           Progress{layer, output_gradient, 0}, back);
    for (int done = 0; done < layer.lines.most_frames; done += graph_steps) {
      (back ? backward_ : forward_).launch(stream_);
    }
  }

 private:
  Scratch allocate(int lanes, int hidden) {
    Scratch scratch{lanes, hidden, progress_.reserve(1), nullptr, nullptr, nullptr, nullptr};
    scratch.weights = weights_.reserve(2 * scratch.matrix_size());
    scratch.factors = factors_.reserve(gate_count * scratch.units());
    scratch.products = products_.reserve(gate_count * scratch.units());
    scratch.carried = carried_.reserve(scratch.units());
    return scratch;
  }

  Graph record(const Blas& blas, int columns, int products, void (*pointwise)(Scratch, int)) {
    const Product product{.rows = scratch_.lanes,
                          .columns = columns,
                          .depth = scratch_.hidden,
                          .left = {scratch_.factors, scratch_.hidden},
                          .right = {scratch_.weights, columns},
                          .result = scratch_.products,
                          .result_stride = columns};
    return {stream_, [&] {
              for (int turn = 0; turn < graph_steps; ++turn) {
                blas.multiply_many(product, products);
                launch(stream_, thread_per_item(scratch_.units()), pointwise, scratch_, turn);
              }
              launch(stream_, {1, warp_size}, end_stretch, scratch_.progress);
            }};
  }

  StreamHandle stream_;
  DeviceArray<Progress> progress_;
  DeviceArray<float> weights_;
  DeviceArray<float> factors_;
  DeviceArray<float> products_;
  DeviceArray<float> carried_;
  Scratch scratch_;
  Graph forward_;
  Graph backward_;
};

class StepwiseRecurrence final : public Recurrence {
 public:
  StepwiseRecurrence(StreamHandle stream, const Blas& blas, int hidden)
      : stream_(stream), blas_(blas), hidden_(hidden) {}

  void forward(const LstmLayer& layer) override { stepper(layer).run(layer, nullptr); }

  void backward(const LstmLayer& layer, const float* output_gradient) override {
    stepper(layer).run(layer, output_gradient);
  }

 private:
  // cuBLAS picks its algorithm by shape. If the lanes were simply the most lines seen so far, a
  // resumed run would round differently from an unbroken one.
  Stepper& stepper(const LstmLayer& layer) {
    const auto lines = static_cast<unsigned>(layer.lines.count);
    const auto lanes = static_cast<int>(std::bit_ceil(std::max(lines, 8U)));
    return steppers_.try_emplace(lanes, stream_, blas_, lanes, hidden_).first->second;
  }

  StreamHandle stream_;
  const Blas& blas_;
  int hidden_;
  std::map<int, Stepper> steppers_;
};

}  // namespace

std::unique_ptr<Recurrence> stepwise_recurrence(StreamHandle stream, const Blas& blas, int hidden) {
  return std::make_unique<StepwiseRecurrence>(stream, blas, hidden);
}

}  // namespace headrace::gpu
