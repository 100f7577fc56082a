#pragma once

// The vector code of the CPU back end. Each function picks the widest instructions that the CPU has
// when it runs, and takes any size.

#include <cstddef>
#include <cstdint>
#include <span>

#include "ocr/cpu/matrix.hpp"

namespace headrace::ocr::cpu {

/// One row of a product: where its left-hand factor is, and where its result goes.
struct RowProduct {
  const float* left = nullptr;
  float* result = nullptr;  ///< A row of a Matrix.
};

/// A right-hand factor laid out for many products with a few rows each. A matrix library would pack
/// it again at every time step. A row's result does not depend on the other rows.
class PackedFactor {
 public:
  void pack(Factor factor);

  /// Each result becomes its left-hand row times the factor, plus what it held if `keep`.
  void multiply(std::span<const RowProduct> rows, bool keep) const;

 private:
  Matrix panels_;  // A row holds one vector's width of the factor's columns, top to bottom.
};

/// One time step of one line through one LSTM cell.
struct CellStep {
  std::size_t hidden = 0;
  float* gates = nullptr;  ///< [4 hidden], rewritten in place by each pass.
  float* cell = nullptr;
  const float* previous_cell = nullptr;
};

/// `gates` comes in as z and leaves as the activated gates.
void cell_forward(const CellStep& step, float* output);

/// `gates` comes in activated and leaves as the gradient by z. `cell_gradient` comes in as that by
/// `cell` from later steps, and leaves as that by `previous_cell`.
void cell_backward(const CellStep& step, const float* output_gradient, float* cell_gradient);

/// Which of a run of values to drop, in the terms of gpu/dropout.hpp.
struct Mask {
  float share = 0;
  std::uint32_t line_key = 0;
  std::uint32_t first_index = 0;
};

void drop_out(const Mask& mask, std::span<float> values);

void add(const float* addend, float* sum, std::size_t count);
double sum_of_squares(std::span<const float> values);

/// Replaces scores by their log-probabilities.
void log_softmax(std::span<float> scores);

/// Replaces each value x by scale e^x, and returns their sum. e^x is held above 2^-60.
float exponentiate(std::span<float> values, float scale);

/// The logarithm of zero, kept finite so that subtracting it from itself is harmless.
inline constexpr float log_zero = -1e30F;

/// to[i] = log(e^first[i] + e^second[i] + e^(third[i] + third_offset[i])).
void log_sum(const float* first, const float* second, const float* third, const float* third_offset,
             std::span<float> to);

/// Subtracts the largest value from each, and returns it.
float subtract_largest(std::span<float> values);

/// The numbers of one optimiser step that are the same for every weight.
struct Update {
  float gradient_scale = 1;
  float weight_scale = 1;
  float rate = 0;
  float momentum = 0;           ///< For momentum_update() alone.
  float second_correction = 1;  ///< For adam_update() alone: 1 / (1 - beta2^t).
};

inline constexpr double adam_beta1 = 0.9;
inline constexpr double adam_beta2 = 0.999;

void momentum_update(const Update& update, std::span<const float> gradient, float* velocity,
                     float* weights);
void adam_update(const Update& update, std::span<const float> gradient, float* first_moment,
                 float* second_moment, float* weights);

}  // namespace headrace::ocr::cpu
