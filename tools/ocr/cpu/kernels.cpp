#include "ocr/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ocr/model/dropout.hpp"

// The product keeps arrays of vectors, which the scalable instruction sets forbid, and CPUs without
// AVX2 are too rare to be worth two more copies of this file.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ocr/cpu/kernels.cpp"
#include <hwy/foreach_target.h>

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

/// A number as a quotient, so that whoever goes on to divide by it needs only one division.
template <typename Vector>
struct Quotient {
  Vector above;
  Vector below;
};

/// e^(Factor x), held between 2^-60 and 2^60. That is 2^n e^t for a whole n and |t| <= ln(2) / 2,
/// where the Padé approximant (120 + 60 t + 12 t^2 + t^3) / (120 - 60 t + 12 t^2 - t^3) is within
/// 1e-8 of e^t.
template <int Factor, typename Tag, typename Vector>
HWY_INLINE Quotient<Vector> bounded_exp(Tag tag, Vector x) {
  constexpr float ln2 = std::numbers::ln2_v<float>;
  const hn::RebindToSigned<Tag> whole;
  const Vector scaled = hn::Mul(x, hn::Set(tag, Factor / ln2));
  const Vector power = hn::Max(hn::Min(scaled, hn::Set(tag, 60)), hn::Set(tag, -60));
  // Adding this rounds to a whole number, and leaves it in the lowest bits.
  const Vector rounder = hn::Set(tag, 0x1.8p23F);
  const Vector shifted = hn::Add(power, rounder);
  const Vector rest = hn::Sub(power, hn::Sub(shifted, rounder));
  const Vector square = hn::Mul(rest, rest);
  const Vector even = hn::MulAdd(square, hn::Set(tag, ln2 * ln2 / 10), hn::Set(tag, 1));
  const Vector odd = hn::MulAdd(square, hn::Set(tag, ln2 * ln2 * ln2 / 120), hn::Set(tag, ln2 / 2));
  const auto above = hn::Add(hn::BitCast(whole, hn::MulAdd(odd, rest, even)),
                             hn::ShiftLeft<23>(hn::BitCast(whole, shifted)));
  return {hn::BitCast(tag, above), hn::NegMulAdd(odd, rest, even)};
}

template <typename Tag, typename Vector>
HWY_INLINE Vector logistic(Tag tag, Vector x) {
  const auto [above, below] = bounded_exp<1>(tag, x);
  return hn::Div(above, hn::Add(above, below));
}

template <typename Tag, typename Vector>
HWY_INLINE Vector hyperbolic_tangent(Tag tag, Vector x) {
  const auto [above, below] = bounded_exp<2>(tag, x);
  return hn::Div(hn::Sub(above, below), hn::Add(above, below));
}

std::size_t vector_width() { return width; }

// A tile of sums takes three quarters of the registers: AVX2 has 16, and AVX-512 has 32.
constexpr std::size_t tile_rows = width == 16 ? 8 : 4;
constexpr std::size_t tile_panels = 3;

/// Some neighbouring panels of a PackedFactor.
struct Stripe {
  ConstView panels;
  std::size_t first_column;
  bool keep;
};

template <std::size_t Rows, std::size_t Panels>
HWY_INLINE void multiply_tile(const RowProduct* rows, Stripe stripe) {
  const Wide tag;
  const auto result = [=](std::size_t i) {
    return rows[i / Panels].result + stripe.first_column + i % Panels * width;
  };
  // Plain arrays, because std::array is compiled for the base instruction set.
  hn::Vec<Wide> sums[Rows * Panels];
  hn::Vec<Wide> weights[Panels];
#pragma GCC unroll 24
  for (std::size_t i = 0; i < Rows * Panels; ++i) {
    sums[i] = hn::Zero(tag);
    __builtin_prefetch(result(i));  // It comes from memory while the sums are made.
  }
#pragma GCC unroll 2
  for (std::size_t k = 0; k < stripe.panels.columns / width; ++k) {
#pragma GCC unroll 3
    for (std::size_t p = 0; p < Panels; ++p) {
      weights[p] = hn::Load(tag, stripe.panels[p] + k * width);
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Rows * Panels; ++i) {
      sums[i] = hn::MulAdd(hn::Set(tag, rows[i / Panels].left[k]), weights[i % Panels], sums[i]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t i = 0; i < Rows * Panels; ++i) {
    hn::Store(stripe.keep ? hn::Add(sums[i], hn::Load(tag, result(i))) : sums[i], tag, result(i));
  }
}

template <std::size_t Panels, std::size_t Rows = tile_rows>
HWY_NOINLINE void multiply_stripe(std::span<const RowProduct> rows, const Stripe& stripe) {
  for (; rows.size() >= Rows; rows = rows.subspan(Rows)) {
    multiply_tile<Rows, Panels>(rows.data(), stripe);
  }
  if constexpr (Rows > 1) {
    if (!rows.empty()) multiply_stripe<Panels, Rows - 1>(rows, stripe);
  }
}

void multiply_packed(std::span<const RowProduct> rows, ConstView panels, bool keep) {
  for (std::size_t first = 0; first < panels.rows;) {
    // A stripe of one panel has too few sums to hide their latency.
    const std::size_t left = panels.rows - first;
    const std::size_t count = left == tile_panels + 1 ? 2 : std::min(left, tile_panels);
    const Stripe stripe{panels.row_range(first, count), first * width, keep};
    if (count == 1) multiply_stripe<1>(rows, stripe);
    if (count == 2) multiply_stripe<2>(rows, stripe);
    if (count == 3) multiply_stripe<3>(rows, stripe);
    first += count;
  }
}

void cell_forward(CellStep step, float* output) {
  const std::size_t hidden = step.hidden;
  // Short loops, one for each gate, let the CPU overlap the exponentials of many vectors.
  const auto activate = [=](std::size_t gate, auto function) HWY_ATTR {
    float* values = step.gates + gate * hidden;
    for_each_vector(hidden, [=](auto tag, std::size_t unit) HWY_ATTR {
      hn::StoreU(function(tag, hn::LoadU(tag, values + unit)), tag, values + unit);
    });
  };
  const auto squash = [](auto tag, auto z) HWY_ATTR { return logistic(tag, z); };
  activate(0, squash);
  activate(1, [](auto tag, auto z) HWY_ATTR { return hyperbolic_tangent(tag, z); });
  activate(2, [](auto tag, auto z) HWY_ATTR { return logistic(tag, hn::Add(z, hn::Set(tag, 1))); });
  activate(3, squash);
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

void cell_backward(CellStep step, const float* output_gradient, float* cell_gradient) {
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
    const auto by_h = hn::LoadU(tag, output_gradient + unit);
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
void drop_out(Mask mask, std::span<float> values) {
  const std::uint32_t threshold = dropout::threshold(mask.share);
  const float scale = 1 / (1 - mask.share);
  std::uint32_t index = mask.first_index;
  for (float& value : values) {
    const auto kept = static_cast<std::int32_t>(dropout::keeps(mask.line_key, index++, threshold));
    value *= scale * static_cast<float>(kept);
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

/// The sum of term(tag, index) over `count` values, taken as for_each_vector() does.
template <typename Term>
HWY_INLINE float sum_over(std::size_t count, const Term& term) {
  auto sums = hn::Zero(Wide());
  std::size_t index = 0;
  for (; index + width <= count; index += width) sums = hn::Add(sums, term(Wide(), index));
  float sum = hn::GetLane(hn::SumOfLanes(Wide(), sums));
  for (; index < count; ++index) sum += hn::GetLane(term(hn::CappedTag<float, 1>(), index));
  return sum;
}

float subtract_largest(std::span<float> values) {
  auto lanes = hn::Set(Wide(), values.front());
  std::size_t index = 0;
  for (; index + width <= values.size(); index += width) {
    lanes = hn::Max(lanes, hn::LoadU(Wide(), &values[index]));
  }
  float largest = hn::GetLane(hn::MaxOfLanes(Wide(), lanes));
  for (const float value : values.subspan(index)) largest = std::max(largest, value);
  subtract(values, largest);
  return largest;
}

template <typename Tag>
HWY_INLINE auto exp_at(Tag tag, const float* x) {
  const auto [above, below] = bounded_exp<1>(tag, hn::LoadU(tag, x));
  return hn::Div(above, below);
}

void log_softmax(std::span<float> scores) {
  subtract_largest(scores);
  const auto term = [=](auto tag, std::size_t i) HWY_ATTR { return exp_at(tag, &scores[i]); };
  subtract(scores, std::log(sum_over(scores.size(), term)));
}

float exponentiate(std::span<float> values, float scale) {
  return sum_over(values.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto value = hn::Mul(exp_at(tag, &values[i]), hn::Set(tag, scale));
    hn::StoreU(value, tag, &values[i]);
    return value;
  });
}

/// log(1 + x) for x from 0 to 2, as 2 (s + s^3 / 3 + s^5 / 5 + ...) with s = x / (x + 2).
template <typename Tag, typename Vector>
HWY_INLINE Vector log_of_one_plus(Tag tag, Quotient<Vector> x) {
  const Vector s = hn::Div(x.above, hn::MulAdd(x.below, hn::Set(tag, 2), x.above));
  const Vector square = hn::Mul(s, s);
  Vector series = hn::Set(tag, 2.0F / 19);
#pragma GCC unroll 9
  for (int odd = 17; odd > 0; odd -= 2) {
    series = hn::MulAdd(series, square, hn::Set(tag, 2 / static_cast<float>(odd)));
  }
  return hn::Mul(series, s);
}

void log_sum(const float* first, const float* second, const float* third, const float* third_offset,
             std::span<float> to) {
  for_each_vector(to.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto a = hn::LoadU(tag, first + i);
    const auto b = hn::LoadU(tag, second + i);
    const auto c = hn::Add(hn::LoadU(tag, third + i), hn::LoadU(tag, third_offset + i));
    const auto largest = hn::Max(hn::Max(a, b), c);
    // The other two, as shares of the largest, and then their sum.
    const auto p = bounded_exp<1>(tag, hn::Sub(hn::Min(a, b), largest));
    const auto q = bounded_exp<1>(tag, hn::Sub(hn::Min(hn::Max(a, b), c), largest));
    const decltype(p) rest{hn::MulAdd(p.above, q.below, hn::Mul(q.above, p.below)),
                           hn::Mul(p.below, q.below)};
    hn::StoreU(hn::Add(largest, log_of_one_plus(tag, rest)), tag, &to[i]);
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
  const std::size_t depth = factor.transposed ? matrix.columns : matrix.rows;
  const std::size_t down = factor.transposed ? 1 : matrix.stride;
  const std::size_t across = factor.transposed ? matrix.stride : 1;
  panels_.reshape((columns + width - 1) / width, depth * width);
  std::fill_n(panels_[panels_.rows - 1], panels_.columns, 0.0F);
  for (std::size_t panel = 0; panel < panels_.rows; ++panel) {
    const std::size_t lanes = std::min(width, columns - panel * width);
    for (std::size_t k = 0; k < depth; ++k) {
      const float* from = matrix.data + k * down + panel * width * across;
      float* to = panels_[panel] + k * width;
      for (std::size_t lane = 0; lane < lanes; ++lane) to[lane] = from[lane * across];
    }
  }
}

void PackedFactor::multiply(std::span<const RowProduct> rows, bool keep) const {
  HWY_DYNAMIC_DISPATCH(multiply_packed)(rows, panels_, keep);
}

void cell_forward(const CellStep& step, float* output) {
  HWY_DYNAMIC_DISPATCH(cell_forward)(step, output);
}

void cell_backward(const CellStep& step, const float* output_gradient, float* cell_gradient) {
  HWY_DYNAMIC_DISPATCH(cell_backward)(step, output_gradient, cell_gradient);
}

void drop_out(const Mask& mask, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(drop_out)(mask, values);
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
