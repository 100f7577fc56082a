#pragma once

#include <cstddef>
#include <headrace/tensor.hpp>
#include <vector>

namespace headrace {

/// The details of normalize().
struct Normalization {
  /// Whether some values of this type would be too large for the result's.
  bool may_overflow(DType from) const;

  std::vector<float> mean;  ///< One for each channel, or one for all.
  std::vector<float> stddev;
  DType dtype = DType::float32;
};

/// Carries that out.
class Normalizer {
 public:
  /// For tensors in which so many values of each channel follow one another.
  Normalizer(const Normalization& normalization, std::size_t plane_size);

  void write(const Tensor& values, std::byte* to) const;

 private:
  /// Figures for enough values that vectors can run along them.
  struct Run {
    std::vector<float> mean;
    std::vector<float> stddev;
  };

  DType dtype_;
  std::size_t plane_size_;
  std::vector<Run> runs_;  // One for each channel's plane, or one with all channels in turn.
};

}  // namespace headrace
