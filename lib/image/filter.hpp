#pragma once

// Which inputs make each output when an image is scaled, along one axis.

#include <cstdint>
#include <headrace/interpolation.hpp>
#include <vector>

#include "lib/image/fixed_point.hpp"
#include "lib/image/kernels.hpp"

namespace headrace::image {

struct Sampling {
  Interpolation method = Interpolation::bilinear;

  /// When shrinking, the filter widens by the same factor, so that every input counts.
  bool antialias = true;
};

/// A stretch of `length` inputs from `first` on is scaled to `scaled` outputs, of which those in
/// `wanted` are made. The inputs may have been reduced by a factor since those numbers were taken.
class Stretch {
 public:
  Stretch(const FilterSpan& source, std::int64_t scaled, const FilterSpan& wanted, int reduction,
          const Sampling& sampling);

  std::int64_t outputs() const { return wanted_.count; }

  /// The inputs that any wanted output reads.
  FilterSpan used() const;

  /// No output reads more.
  std::int64_t taps() const { return taps_; }

  /// Those of one wanted output, which are counted from the first that is used.
  FilterSpan weigh(std::int64_t output, float* weights) const;

  /// The input nearest to each, counted in the same way.
  void find_nearest(std::vector<std::int64_t>& inputs) const;

 private:
  double centre_of(std::int64_t output) const;
  FilterSpan span_of(std::int64_t output) const;

  FilterSpan inputs_;  // All that the stretch touches.
  double start_;       // Within the first of those.
  double step_;
  FilterSpan wanted_;
  bool is_cubic_;
  double widening_;
  double radius_;
  std::int64_t taps_;
  std::int64_t first_used_;
};

/// The weights of all wanted outputs, as the kernels take them.
class FilterWeights {
 public:
  void build(const Stretch& stretch);

  /// Loops of one length are predicted better. This adds zero weights, so the inputs must be
  /// finite.
  void equalise_spans();

  Filter view() const { return {spans_.data(), weights_.data(), stride_}; }

  /// For weights that are not negative.
  FixedFilter in_fixed_point();

 private:
  std::int64_t taps_ = 0;
  std::int64_t stride_ = 0;
  std::vector<FilterSpan> spans_;
  std::vector<float> weights_;
  std::vector<std::int16_t> fixed_weights_;
};

}  // namespace headrace::image
