#pragma once

// Inputs for back-end tests, and a way to compare their results.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "ocr/model/backend.hpp"

namespace headrace::ocr::reference {

/// A network and a batch, with the memory that the batch points to.
struct Problem {
  Architecture architecture{};
  std::vector<float> weights{};
  std::vector<float> frames{};
  std::vector<std::int64_t> frame_counts{};
  std::vector<std::int64_t> labels{};
  std::vector<std::int64_t> label_lengths{};

  Batch batch() const { return {frames, frame_counts, labels, label_lengths}; }
};

/// Seeded weights, frames and labels of these lengths. Frames are padded with NaN and labels with
/// -1. A label's neighbours may be equal, so one that is over half its line may not fit.
Problem random_problem(const Architecture& architecture, std::vector<std::int64_t> frame_counts,
                       std::vector<std::int64_t> label_lengths, std::uint32_t seed = 1);

/// That cell's case of conformance/models.json.
Problem tensorflow_problem(const nlohmann::json& sample, Cell cell);

/// That case's `weights` or `gradients`, in the Layout.
std::vector<float> in_layout(const nlohmann::json& variables, Cell cell);

/// Runs the test case that calls it once for each cell.
Cell each_cell();

/// The numbers of nested arrays, in order.
std::vector<float> flattened(const nlohmann::json& arrays);

/// The largest |actual - expected| / (1 + |expected|). Infinite for NaN or for unequal sizes.
template <typename Actual, typename Expected>
double worst_error(const Actual& actual, const Expected& expected) {
  if (actual.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double error = std::abs(actual[i] - expected[i]) / (1 + std::abs(expected[i]));
    worst = std::max(worst, std::isnan(error) ? std::numeric_limits<double>::infinity() : error);
  }
  return worst;
}

}  // namespace headrace::ocr::reference
