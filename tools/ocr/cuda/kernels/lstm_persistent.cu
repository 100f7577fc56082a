// The tuned recurrence. Lines do not depend on each other, so a block takes four lines in one
// direction through all their frames, and never waits for another block.
//
// The recurrent weights stay in registers as the A operand of mma: 128 registers in each of 256
// threads. A warp owns 16 units for all four gates, and a thread two neighbouring units of one
// line, so the cell state never leaves its float32 registers. Only h (or, going back, the gradient
// of z) passes through shared memory, in buffers that take turns, so a frame has one barrier.
//
// The B operand has eight columns. Giving them to four lines halves each thread's pointwise work
// and memory traffic, which outweigh the product, and leaves every line a second column for what
// rounding to float16 lost. So only the weights are rounded, and small gradients do not underflow.

#include "ocr/cuda/kernels/lstm.hpp"
#include "ocr/cuda/kernels/lstm_cell.hpp"
#include "ocr/cuda/kernels/warps.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_lines = 4;
constexpr int warp_units = persistent_units / block_warps;

// A slice is 32 units of the sum: two mma, for which a lane reads B in one load of 16 bytes.
constexpr int slice_units = 32;
constexpr int slices = persistent_units / slice_units;
constexpr int gate_tiles = 2 * slices;

// Inputs are loaded this many frames before their use, to cover the latency of device memory. The
// loops are unrolled as often, which keeps the inputs in registers, and the same index picks the
// buffer in shared memory.
constexpr int lookahead = 3;

// Lifts a float16's rounding error back to that value's own magnitude.
constexpr float remainder_scale = 2048;

/// What a thread works on.
struct Seat {
  int direction;
  int first_line;  ///< Of the block.
  int line;        ///< Within the block.
  int unit;        ///< The first of two.
};

HEADRACE_DEVICE Seat this_seat() {
  return {.direction = block_index() % 2,
          .first_line = block_index() / 2 * block_lines,
          .line = lane_index() % 4,
          .unit = warp_index() * warp_units + lane_index() / 4 * 2};
}

/// A thread without a line, or past the layer's units, has no steps, and computes with zeros.
HEADRACE_DEVICE Walk walk_of(const LstmLayer& layer, const Seat& seat) {
  const int line = seat.first_line + seat.line;
  const bool used = line < layer.lines.count && seat.unit < layer.hidden;
  return {used ? layer.lines.table[line] : Line{}, seat.direction};
}

HEADRACE_DEVICE int block_steps(const Lines& lines, const Seat& seat) {
  const int end = std::min(seat.first_line + block_lines, lines.count);
  int steps = 0;
  for (int line = seat.first_line; line < end; ++line) {
    steps = std::max(steps, lines.table[line].frames);
  }
  return steps;
}

/// A B operand in shared memory: 128 units of each of the block's lines. Column 2 n is line n in
/// float16, and column 2 n + 1 is its scaled remainder.
class Panel {
 public:
  struct alignas(16) Eight {
    std::array<std::uint32_t, 4> halves;
  };

  HEADRACE_DEVICE void write(const Seat& seat, Pair values) {
    const std::uint32_t rounded = to_halves(values);
    const Pair kept = from_halves(rounded);
    const std::uint32_t remainder = to_halves(
        {(values[0] - kept[0]) * remainder_scale, (values[1] - kept[1]) * remainder_scale});
    parts_[0].lines[seat.line][seat.unit / 8].halves[seat.unit % 8 / 2] = rounded;
    parts_[1].lines[seat.line][seat.unit / 8].halves[seat.unit % 8 / 2] = remainder;
  }

  /// This lane's share of a slice: eight units in a row. mma expects other ones, but a sum's order
  /// is free as long as Weights picks the same.
  HEADRACE_DEVICE Eight read(int slice) const {
    const int column = lane_index() / 4;
    return parts_[column % 2].lines[column / 2][slice * 4 + lane_index() % 4];
  }

 private:
  // The padding starts lines 8 banks apart and parts 16, so that no access has a bank conflict.
  struct Part {
    std::array<std::array<Eight, persistent_units / 8 + 2>, block_lines> lines;
    std::array<Eight, 4> padding;
  };

  std::array<Part, 2> parts_;
};

/// A thread's share of the A operands. Rows g and g + 8 of a warp's tile are its units 2 g and
/// 2 g + 1, so that each thread's results are those of its own seat.
class Weights {
 public:
  /// The weight from `source` to `unit` is at unit * unit_stride + source * source_stride in its
  /// gate's quarter, so swapping the strides transposes each quarter.
  HEADRACE_DEVICE Weights(const LstmLayer& layer, const Seat& seat, int unit_stride,
                          int source_stride) {
    const float* matrix = layer.weights + seat.direction * layer.direction_stride;
    const auto load = [&](int gate, int unit, int source) -> std::uint32_t {
      if (unit >= layer.hidden || source >= layer.hidden) return 0;
      const int place = gate * layer.hidden + unit * unit_stride + source * source_stride;
      return to_halves({matrix[place], matrix[place + source_stride]});
    };
#pragma unroll
    for (int gate = 0; gate < gate_count; ++gate) {
#pragma unroll
      for (int tile = 0; tile < gate_tiles; ++tile) {
        const int source = tile / 2 * slice_units + lane_index() % 4 * 8 + tile % 2 * 4;
        tiles_[gate][tile] = {load(gate, seat.unit, source), load(gate, seat.unit + 1, source),
                              load(gate, seat.unit, source + 2),
                              load(gate, seat.unit + 1, source + 2)};
      }
    }
  }

  /// For each of this thread's units, each gate's weights times that gate's panel, or the only one.
  template <std::size_t Panels>
  HEADRACE_DEVICE std::array<Gates, 2> times(const std::array<Panel, Panels>& panels) const {
    std::array<std::array<float, 4>, gate_count> sums{};
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      const int tile = 2 * slice;
      Panel::Eight eight{};
#pragma unroll
      for (std::size_t gate = 0; gate < gate_count; ++gate) {
        if (gate < Panels) eight = panels[gate].read(slice);
        mma(sums[gate], tiles_[gate][tile], {eight.halves[0], eight.halves[1]});
        mma(sums[gate], tiles_[gate][tile + 1], {eight.halves[2], eight.halves[3]});
      }
    }
    std::array<Gates, 2> result{};
#pragma unroll
    for (int gate = 0; gate < gate_count; ++gate) {
      result[0][gate] = sums[gate][0] + sums[gate][1] / remainder_scale;
      result[1][gate] = sums[gate][2] + sums[gate][3] / remainder_scale;
    }
    return result;
  }

 private:
  std::array<std::array<std::array<std::uint32_t, 4>, gate_tiles>, gate_count> tiles_;
};

/// A thread's two units in the layer's matrices. Steps that its line lacks read as zeros, and are
/// not written.
struct Access {
  Walk walk;
  int hidden;
  int unit;

  HEADRACE_DEVICE Pair load(const float* matrix, int step) const {
    return walk.has(step) ? load_pair(matrix + walk.offset(step, hidden) + unit) : Pair{};
  }

  HEADRACE_DEVICE void store(float* matrix, int step, Pair values) const {
    if (walk.has(step)) store_pair(matrix + walk.offset(step, hidden) + unit, values);
  }

  HEADRACE_DEVICE std::array<Gates, 2> load_gates(const float* matrix, int step) const {
    return walk.has(step) ? load_quarters(matrix + walk.offset(step, gate_count * hidden))
                          : std::array<Gates, 2>{};
  }

  HEADRACE_DEVICE std::array<Gates, 2> load_quarters(const float* row) const {
    std::array<Gates, 2> gates{};
#pragma unroll
    for (int gate = 0; gate < gate_count; ++gate) {
      const int column = gate * hidden + unit;
      const Pair pair = load_pair(row + column);
      gates[0][gate] = pair[0];
      gates[1][gate] = pair[1];
    }
    return gates;
  }

  HEADRACE_DEVICE void store_gates(float* matrix, int step,
                                   const std::array<Gates, 2>& gates) const {
    if (!walk.has(step)) return;
    float* row = matrix + walk.offset(step, gate_count * hidden);
#pragma unroll
    for (int gate = 0; gate < gate_count; ++gate) {
      const int column = gate * hidden + unit;
      store_pair(row + column, {gates[0][gate], gates[1][gate]});
    }
  }
};

HEADRACE_DEVICE std::array<Gates, 2> load_bias(const LstmLayer& layer, const Seat& seat,
                                               const Access& access) {
  if (seat.unit >= layer.hidden) return {};
  const int matrix_size = layer.hidden * gate_count * layer.hidden;
  return access.load_quarters(layer.weights + seat.direction * layer.direction_stride +
                              matrix_size);
}

HEADRACE_KERNEL(block_threads) void persistent_forward(LstmLayer layer) {
  auto& panels = shared<std::array<std::array<Panel, 1>, lookahead>>();
  const Seat seat = this_seat();
  const Access access{walk_of(layer, seat), layer.hidden, seat.unit};
  const Weights weights(layer, seat, 1, gate_count * layer.hidden);
  const std::array<Gates, 2> bias = load_bias(layer, seat, access);

  std::array<std::array<Gates, 2>, lookahead> projections{};
#pragma unroll
  for (int turn = 0; turn < lookahead; ++turn)
    projections[turn] = access.load_gates(layer.gates, turn);
  Pair cells{};
  Pair outputs{};
  const int steps = block_steps(layer.lines, seat);
  for (int first = 0; first < steps; first += lookahead) {
#pragma unroll
    for (int turn = 0; turn < lookahead; ++turn) {
      const int step = first + turn;
      panels[turn][0].write(seat, outputs);
      sync_block();
      std::array<Gates, 2> gates = weights.times(panels[turn]);
#pragma unroll
      for (int unit = 0; unit < 2; ++unit) {
#pragma unroll
        for (int gate = 0; gate < gate_count; ++gate) {
          gates[unit][gate] += projections[turn][unit][gate] + bias[unit][gate];
        }
        outputs[unit] = cell_forward(gates[unit], cells[unit]);
      }
      projections[turn] = access.load_gates(layer.gates, step + lookahead);
      access.store_gates(layer.gates, step, gates);
      access.store(layer.cells, step, cells);
      access.store(layer.outputs, step, outputs);
    }
  }
}

/// What the backward pass reads for one step.
struct Saved {
  std::array<Gates, 2> activations;
  Pair previous_cells;
  Pair output_gradients;
};

HEADRACE_KERNEL(block_threads)
void persistent_backward(LstmLayer layer, const float* output_gradient) {
  auto& panels = shared<std::array<std::array<Panel, gate_count>, lookahead>>();
  const Seat seat = this_seat();
  const Access access{walk_of(layer, seat), layer.hidden, seat.unit};
  const Weights weights(layer, seat, gate_count * layer.hidden, 1);
  const auto load = [&](int step) {
    return Saved{access.load_gates(layer.gates, step), access.load(layer.cells, step - 1),
                 access.load(output_gradient, step)};
  };

  const int last = access.walk.steps() - 1;
  std::array<Saved, lookahead> saved{};
#pragma unroll
  for (int turn = 0; turn < lookahead; ++turn) saved[turn] = load(last - turn);
  Pair cells = access.load(layer.cells, last);
  Pair cell_gradients{};
  std::array<Gates, 2> gradients{};
  const int steps = block_steps(layer.lines, seat);
  for (int done = 0; done < steps; done += lookahead) {
#pragma unroll
    for (int turn = 0; turn < lookahead; ++turn) {
      const int step = last - done - turn;
#pragma unroll
      for (int gate = 0; gate < gate_count; ++gate) {
        panels[turn][gate].write(seat, {gradients[0][gate], gradients[1][gate]});
      }
      sync_block();
      const std::array<Gates, 2> shares = weights.times(panels[turn]);
      const Saved& now = saved[turn];
#pragma unroll
      for (int unit = 0; unit < 2; ++unit) {
        const Gates& share = shares[unit];
        const float total =
            now.output_gradients[unit] + (share[0] + share[1]) + (share[2] + share[3]);
        gradients[unit] = cell_backward(now.activations[unit], cells[unit],
                                        now.previous_cells[unit], total, cell_gradients[unit]);
      }
      cells = now.previous_cells;
      saved[turn] = load(step - lookahead);
      access.store_gates(layer.gates, step, gradients);
    }
  }
}

class PersistentRecurrence final : public Recurrence {
 public:
  explicit PersistentRecurrence(StreamHandle stream) : stream_(stream) {}

  void forward(const LstmLayer& layer) override {
    launch(stream_, grid(layer), persistent_forward, layer);
  }

  void backward(const LstmLayer& layer, const float* output_gradient) override {
    launch(stream_, grid(layer), persistent_backward, layer, output_gradient);
  }

 private:
  static Grid grid(const LstmLayer& layer) {
    return {2 * groups_of(block_lines, layer.lines.count), block_threads};
  }

  StreamHandle stream_;
};

}  // namespace

std::unique_ptr<Recurrence> persistent_recurrence(StreamHandle stream) {
  return std::make_unique<PersistentRecurrence>(stream);
}

}  // namespace headrace::gpu
