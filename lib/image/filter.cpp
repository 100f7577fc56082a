#include "lib/image/filter.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::image {
namespace {

constexpr std::int64_t round_up_to_4(std::int64_t number) { return (number + 3) / 4 * 4; }

// std::floor is a library call in code for the baseline x86-64.
std::int64_t floor_of(double value) {
  const auto cut = static_cast<std::int64_t>(value);
  return static_cast<double>(cut) > value ? cut - 1 : cut;
}

// Keys, "Cubic convolution interpolation for digital image processing" (1981), with a = -1/2.
double cubic_weight(double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return ((2.5 - 0.5 * distance) * distance - 4) * distance + 2;
}

}  // namespace

Stretch::Stretch(const FilterSpan& source, std::int64_t scaled, const FilterSpan& wanted,
                 int reduction, const Sampling& sampling)
    : inputs_{source.first / reduction,
              (source.first % reduction + source.count + reduction - 1) / reduction},
      start_(static_cast<double>(source.first % reduction) / reduction),
      step_(static_cast<double>(source.count) / static_cast<double>(scaled) / reduction),
      wanted_(wanted),
      is_cubic_(sampling.method == Interpolation::bicubic),
      widening_(sampling.antialias ? std::max(step_, 1.0) : 1.0),
      radius_(is_cubic_ ? 2 * widening_ : widening_),
      taps_(std::min(inputs_.count, static_cast<std::int64_t>(std::ceil(2 * radius_)))),
      first_used_(span_of(0).first) {}

double Stretch::centre_of(std::int64_t output) const {
  return start_ + (static_cast<double>(wanted_.first + output) + 0.5) * step_ - 0.5;
}

FilterSpan Stretch::span_of(std::int64_t output) const {
  const double centre = centre_of(output);
  const auto first = std::max<std::int64_t>(floor_of(centre - radius_) + 1, 0);
  const auto end = std::min(-floor_of(-centre - radius_), inputs_.count);
  return {first, std::min(end - first, taps_)};
}

FilterSpan Stretch::used() const {
  const FilterSpan last = span_of(wanted_.count - 1);
  return {inputs_.first + first_used_, last.first + last.count - first_used_};
}

// At the edges, the weights that remain are scaled to sum to 1.
FilterSpan Stretch::weigh(std::int64_t output, float* weights) const {
  const auto [first, count] = span_of(output);
  const double centre = centre_of(output);
  double sum = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    const double distance = std::abs(static_cast<double>(first + k) - centre);
    const double weight = is_cubic_ ? cubic_weight(distance / widening_) : radius_ - distance;
    weights[k] = static_cast<float>(weight);
    sum += weight;
  }
  const auto scale = static_cast<float>(1 / sum);
  for (std::int64_t k = 0; k < count; ++k) weights[k] *= scale;
  return {first - first_used_, count};
}

// A centre may fall on the line between two inputs. Adding up the steps settles that as Pillow
// does.
void Stretch::find_nearest(std::vector<std::int64_t>& inputs) const {
  const std::int64_t last = used().count - 1;
  double place = start_ + step_ * 0.5;
  for (std::int64_t skipped = 0; skipped < wanted_.first; ++skipped) place += step_;
  inputs.resize(wanted_.count);
  for (std::int64_t& input : inputs) {
    input = std::clamp<std::int64_t>(static_cast<std::int64_t>(place) - first_used_, 0, last);
    place += step_;
  }
}

void FilterWeights::build(const Stretch& stretch) {
  taps_ = stretch.taps();
  stride_ = round_up_to_4(taps_);
  spans_.assign(round_up_to_4(stretch.outputs()), {});
  weights_.assign(spans_.size() * stride_, 0);
  for (std::int64_t i = 0; i < stretch.outputs(); ++i) {
    spans_[i] = stretch.weigh(i, &weights_[i * stride_]);
  }
}

void FilterWeights::equalise_spans() {
  for (FilterSpan& span : spans_) span.count = taps_;
}

FixedFilter FilterWeights::in_fixed_point() {
  fixed_weights_.resize(spans_.size() * taps_ * 4);
  auto fixed = fixed_weights_.begin();
  for (std::size_t first = 0; first < weights_.size(); first += stride_) {
    for (const float weight : std::span(&weights_[first], taps_)) {
      const float scaled = std::min(weight * 32768 + 0.5F, 32767.0F);
      fixed = std::fill_n(fixed, 4, static_cast<std::int16_t>(scaled));
    }
  }
  return {spans_.data(), fixed_weights_.data(), taps_};
}

}  // namespace headrace::image
