#include "ocr/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "gpu/dropout.hpp"

// The product keeps arrays of vectors, which the scalable instruction sets forbid, and CPUs without
// AVX2 are too rare to be worth two more copies of this file.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ocr/cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::ocr::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<float>;
constexpr std::size_t width = hn::MaxLanes(Wide());

/// Calls body(tag, index) on whole vectors, then on the values left over, one at a time.
template <typename Body>
HWY_INLINE void for_each_vector(std::size_t count, const Body& body) {
  std::size_t index = 0;
  for (; index + width <= count; index += width) body(Wide(), index);
  for (; index < count; ++index) body(hn::CappedTag<float, 1>(), index);
}

template <typename Tag, typename Vector>
HWY_INLINE Vector logistic(Tag tag, Vector x) {
  const Vector one = hn::Set(tag, 1);
  return hn::Div(one, hn::Add(one, hn::Exp(tag, hn::Min(hn::Neg(x), hn::Set(tag, 80)))));
}

template <typename Tag, typename Vector>
HWY_INLINE Vector hyperbolic_tangent(Tag tag, Vector x) {
  return hn::MulSub(logistic(tag, hn::Add(x, x)), hn::Set(tag, 2), hn::Set(tag, 1));
}

std::size_t vector_width() { return width; }

/// Four rows by three panels fill the sixteen registers of AVX2 and hide the latency of its sums.
template <std::size_t Rows, std::size_t Panels>
HWY_INLINE void multiply_tile(const float* const* rows, ConstView panels, View result) {
  const Wide tag;
  // Plain arrays, because std::array is compiled for the base instruction set.
  hn::Vec<Wide> sums[Rows][Panels];
  hn::Vec<Wide> weights[Panels];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Rows * Panels; ++i) sums[i / Panels][i % Panels] = hn::Zero(tag);
  for (std::size_t k = 0; k < panels.columns / width; ++k) {
#pragma GCC unroll 4
    for (std::size_t p = 0; p < Panels; ++p) weights[p] = hn::Load(tag, panels[p] + k * width);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Rows * Panels; ++i) {
      auto& sum = sums[i / Panels][i % Panels];
      sum = hn::MulAdd(hn::Set(tag, rows[i / Panels][k]), weights[i % Panels], sum);
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Rows * Panels; ++i) {
    hn::Store(sums[i / Panels][i % Panels], tag, result[i / Panels] + i % Panels * width);
  }
}

template <std::size_t Panels>
void multiply_panels(std::span<const float* const> rows, ConstView panels, View result) {
  for (std::size_t row = 0; row < rows.size(); row += 4) {
    const View rest = result.row_range(row, rows.size() - row);
    switch (rest.rows) {
      case 1:
        return multiply_tile<1, Panels>(&rows[row], panels, rest);
      case 2:
        return multiply_tile<2, Panels>(&rows[row], panels, rest);
      case 3:
        return multiply_tile<3, Panels>(&rows[row], panels, rest);
      default:
        multiply_tile<4, Panels>(&rows[row], panels, rest);
    }
  }
}

void multiply_packed(std::span<const float* const> rows, ConstView panels, View result) {
  for (std::size_t first = 0; first < panels.rows;) {
    const std::size_t left = panels.rows - first;
    const std::size_t count = left == 4 ? 2 : std::min<std::size_t>(left, 3);
    const ConstView group = panels.row_range(first, count);
    const View columns = result.column_range(first * width, count * width);
    if (count == 1) multiply_panels<1>(rows, group, columns);
    if (count == 2) multiply_panels<2>(rows, group, columns);
    if (count == 3) multiply_panels<3>(rows, group, columns);
    first += count;
  }
}

void cell_forward(CellStep step, const float* recurrent_part, const float* bias, float* output) {
  const std::size_t hidden = step.hidden;
  // Short loops, one for each gate, let the CPU overlap the exponentials of many vectors.
  const auto activate = [=](std::size_t gate, float offset, auto function) HWY_ATTR {
    for_each_vector(hidden, [=](auto tag, std::size_t unit) HWY_ATTR {
      const std::size_t at = gate * hidden + unit;
      const auto parts =
          hn::Add(hn::LoadU(tag, step.gates + at), hn::LoadU(tag, recurrent_part + at));
      const auto z = hn::Add(parts, hn::Add(hn::LoadU(tag, bias + at), hn::Set(tag, offset)));
      hn::StoreU(function(tag, z), tag, step.gates + at);
    });
  };
  const auto squash = [](auto tag, auto z) HWY_ATTR { return logistic(tag, z); };
  activate(0, 0, squash);
  activate(1, 0, [](auto tag, auto z) HWY_ATTR { return hyperbolic_tangent(tag, z); });
  activate(2, 1, squash);
  activate(3, 0, squash);
  for_each_vector(hidden, [=](auto tag, std::size_t unit) HWY_ATTR {
    const float* gates = step.gates + unit;
    const auto added = hn::Mul(hn::LoadU(tag, gates), hn::LoadU(tag, gates + hidden));
    const auto forget = hn::LoadU(tag, gates + 2 * hidden);
    const auto cell = hn::MulAdd(forget, hn::LoadU(tag, step.previous_cell + unit), added);
    hn::StoreU(cell, tag, step.cell + unit);
    const auto out = hn::LoadU(tag, gates + 3 * hidden);
    hn::StoreU(hn::Mul(out, hyperbolic_tangent(tag, cell)), tag, output + unit);
  });
}

void cell_backward(CellStep step, const float* from_above, const float* from_next,
                   float* cell_gradient) {
  const std::size_t hidden = step.hidden;
  for_each_vector(hidden, [=](auto tag, std::size_t unit) HWY_ATTR {
    const auto logistic_slope = [](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, y); };
    const auto tanh_slope = [=](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, hn::Set(tag, 1)); };
    float* gates = step.gates + unit;
    const auto in = hn::LoadU(tag, gates);
    const auto candidate = hn::LoadU(tag, gates + hidden);
    const auto forget = hn::LoadU(tag, gates + 2 * hidden);
    const auto out = hn::LoadU(tag, gates + 3 * hidden);
    const auto previous = hn::LoadU(tag, step.previous_cell + unit);
    const auto squashed = hyperbolic_tangent(tag, hn::LoadU(tag, step.cell + unit));
    const auto by_h = hn::Add(hn::LoadU(tag, from_above + unit), hn::LoadU(tag, from_next + unit));
    const auto by_c =
        hn::MulAdd(hn::Mul(by_h, out), tanh_slope(squashed), hn::LoadU(tag, cell_gradient + unit));
    hn::StoreU(hn::Mul(hn::Mul(by_c, candidate), logistic_slope(in)), tag, gates);
    hn::StoreU(hn::Mul(hn::Mul(by_c, in), tanh_slope(candidate)), tag, gates + hidden);
    hn::StoreU(hn::Mul(hn::Mul(by_c, previous), logistic_slope(forget)), tag, gates + 2 * hidden);
    hn::StoreU(hn::Mul(hn::Mul(by_h, squashed), logistic_slope(out)), tag, gates + 3 * hidden);
    hn::StoreU(hn::Mul(by_c, forget), tag, cell_gradient + unit);
  });
}

/// Plain code, so that the mask has one definition. The compiler vectorises it for each target.
void drop_out(Mask mask, const float* from, float* to, std::size_t count) {
  const std::uint32_t threshold = dropout::threshold(mask.share);
  const float scale = 1 / (1 - mask.share);
  std::uint32_t index = mask.first_index;
  for (std::size_t i = 0; i < count; ++i, ++index) {
    const auto kept = static_cast<std::int32_t>(dropout::keeps(mask.line_key, index, threshold));
    to[i] = from[i] * scale * static_cast<float>(kept);
  }
}

void add(const float* addend, float* sum, std::size_t count) {
  for_each_vector(count, [=](auto tag, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(tag, sum + i), hn::LoadU(tag, addend + i)), tag, sum + i);
  });
}

double sum_of_squares(std::span<const float> values) {
  // In double, the square of a finite float is always finite.
  std::array<double, 16> sums{};
  std::size_t first = 0;
  for (; first + sums.size() <= values.size(); first += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += static_cast<double>(values[first + i]) * values[first + i];
    }
  }
  double total = 0;
  for (const float value : values.subspan(first)) total += static_cast<double>(value) * value;
  for (const double sum : sums) total += sum;
  return total;
}

void subtract(std::span<float> values, float amount) {
  for_each_vector(values.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::Sub(hn::LoadU(tag, &values[i]), hn::Set(tag, amount)), tag, &values[i]);
  });
}

float subtract_largest(std::span<float> values) {
  float largest = values.front();
  for_each_vector(values.size(), [&](auto tag, std::size_t i) HWY_ATTR {
    largest = std::max(largest, hn::GetLane(hn::MaxOfLanes(tag, hn::LoadU(tag, &values[i]))));
  });
  subtract(values, largest);
  return largest;
}

void log_softmax(std::span<float> scores) {
  subtract_largest(scores);
  float sum = 0;
  for_each_vector(scores.size(), [&](auto tag, std::size_t i) HWY_ATTR {
    sum += hn::GetLane(hn::SumOfLanes(tag, hn::Exp(tag, hn::LoadU(tag, &scores[i]))));
  });
  subtract(scores, std::log(sum));
}

/// e^x for x <= 0. The floor keeps log_zero inside the range of Highway's integer conversion.
template <typename Tag, typename Vector>
HWY_INLINE Vector exp_of_negative(Tag tag, Vector x) {
  return hn::Exp(tag, hn::Max(x, hn::Set(tag, -105)));
}

float exponentiate(std::span<float> values, float scale) {
  float sum = 0;
  for_each_vector(values.size(), [&](auto tag, std::size_t i) HWY_ATTR {
    const auto value =
        hn::Mul(exp_of_negative(tag, hn::LoadU(tag, &values[i])), hn::Set(tag, scale));
    hn::StoreU(value, tag, &values[i]);
    sum += hn::GetLane(hn::SumOfLanes(tag, value));
  });
  return sum;
}

void log_sum(const float* first, const float* second, const float* third, const float* third_offset,
             std::span<float> to) {
  for_each_vector(to.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto a = hn::LoadU(tag, first + i);
    const auto b = hn::LoadU(tag, second + i);
    const auto c = hn::Add(hn::LoadU(tag, third + i), hn::LoadU(tag, third_offset + i));
    const auto largest = hn::Max(hn::Max(a, b), c);
    const auto share = [=](auto x) HWY_ATTR { return exp_of_negative(tag, hn::Sub(x, largest)); };
    const auto sum = hn::Add(hn::Add(share(a), share(b)), share(c));
    hn::StoreU(hn::Add(largest, hn::Log(tag, sum)), tag, &to[i]);
  });
}

void momentum_update(Update update, std::span<const float> gradient, float* velocity,
                     float* weights) {
  for_each_vector(gradient.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto g = hn::Mul(hn::LoadU(tag, &gradient[i]), hn::Set(tag, update.gradient_scale));
    const auto v = hn::MulAdd(hn::LoadU(tag, velocity + i), hn::Set(tag, update.momentum), g);
    const auto w = hn::Mul(hn::LoadU(tag, weights + i), hn::Set(tag, update.weight_scale));
    hn::StoreU(v, tag, velocity + i);
    hn::StoreU(hn::NegMulAdd(v, hn::Set(tag, update.rate), w), tag, weights + i);
  });
}

void adam_update(Update update, std::span<const float> gradient, float* first_moment,
                 float* second_moment, float* weights) {
  for_each_vector(gradient.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto average = [=](float* moment, auto value, double beta) HWY_ATTR {
      const auto fresh = hn::Mul(value, hn::Set(tag, static_cast<float>(1 - beta)));
      const auto mean =
          hn::MulAdd(hn::LoadU(tag, moment), hn::Set(tag, static_cast<float>(beta)), fresh);
      hn::StoreU(mean, tag, moment);
      return mean;
    };
    const auto g = hn::Mul(hn::LoadU(tag, &gradient[i]), hn::Set(tag, update.gradient_scale));
    const auto m = average(first_moment + i, g, adam_beta1);
    const auto v = average(second_moment + i, hn::Mul(g, g), adam_beta2);
    const auto root = hn::Sqrt(hn::Mul(v, hn::Set(tag, update.second_correction)));
    const auto change = hn::Div(m, hn::Add(root, hn::Set(tag, 1e-8F)));
    const auto w = hn::Mul(hn::LoadU(tag, weights + i), hn::Set(tag, update.weight_scale));
    hn::StoreU(hn::NegMulAdd(change, hn::Set(tag, update.rate), w), tag, weights + i);
  });
}

}  // namespace
}  // namespace headrace::ocr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::ocr::cpu {

HWY_EXPORT(vector_width);
HWY_EXPORT(multiply_packed);
HWY_EXPORT(cell_forward);
HWY_EXPORT(cell_backward);
HWY_EXPORT(drop_out);
HWY_EXPORT(add);
HWY_EXPORT(sum_of_squares);
HWY_EXPORT(subtract_largest);
HWY_EXPORT(log_softmax);
HWY_EXPORT(exponentiate);
HWY_EXPORT(log_sum);
HWY_EXPORT(momentum_update);
HWY_EXPORT(adam_update);

void PackedFactor::pack(Factor factor) {
  const ConstView& matrix = factor.matrix;
  const std::size_t width = HWY_DYNAMIC_DISPATCH(vector_width)();
  const std::size_t columns = factor.transposed ? matrix.rows : matrix.columns;
  depth_ = factor.transposed ? matrix.columns : matrix.rows;
  panels_.reshape((columns + width - 1) / width, depth_ * width);
  std::fill_n(panels_[panels_.rows - 1], panels_.columns, 0.0F);
  for (std::size_t column = 0; column < columns; ++column) {
    float* lane = panels_[column / width] + column % width;
    for (std::size_t k = 0; k < depth_; ++k) {
      lane[k * width] = factor.transposed ? matrix[column][k] : matrix[k][column];
    }
  }
}

ConstView PackedFactor::times(std::span<const float* const> rows) {
  result_.reshape(rows.size(), panels_.rows * panels_.columns / depth_);
  HWY_DYNAMIC_DISPATCH(multiply_packed)(rows, panels_, result_);
  return result_;
}

void cell_forward(const CellStep& step, const float* recurrent_part, const float* bias,
                  float* output) {
  HWY_DYNAMIC_DISPATCH(cell_forward)(step, recurrent_part, bias, output);
}

void cell_backward(const CellStep& step, const float* from_above, const float* from_next,
                   float* cell_gradient) {
  HWY_DYNAMIC_DISPATCH(cell_backward)(step, from_above, from_next, cell_gradient);
}

void drop_out(const Mask& mask, const float* from, float* to, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(drop_out)(mask, from, to, count);
}

void add(const float* addend, float* sum, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(add)(addend, sum, count);
}

double sum_of_squares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values);
}

float subtract_largest(std::span<float> values) {
  return HWY_DYNAMIC_DISPATCH(subtract_largest)(values);
}

void log_softmax(std::span<float> scores) { HWY_DYNAMIC_DISPATCH(log_softmax)(scores); }

float exponentiate(std::span<float> values, float scale) {
  return HWY_DYNAMIC_DISPATCH(exponentiate)(values, scale);
}

void log_sum(const float* first, const float* second, const float* third, const float* third_offset,
             std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(log_sum)(first, second, third, third_offset, to);
}

void momentum_update(const Update& update, std::span<const float> gradient, float* velocity,
                     float* weights) {
  HWY_DYNAMIC_DISPATCH(momentum_update)(update, gradient, velocity, weights);
}

void adam_update(const Update& update, std::span<const float> gradient, float* first_moment,
                 float* second_moment, float* weights) {
  HWY_DYNAMIC_DISPATCH(adam_update)(update, gradient, first_moment, second_moment, weights);
}

}  // namespace headrace::ocr::cpu
#endif
