#pragma once

#include <cstdint>
#include <map>

#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Exact counts of integers in a few equal bins, whose width doubles as the range grows. The order
/// of the values does not change the bins.
class Histogram {
 public:
  void add(std::int64_t value);

  std::int64_t count() const { return count_; }
  std::int64_t max() const { return max_; }

  /// Its `min`, `max`, `mean` and `histogram`, as docs/recordtool.md has them. Null if it is empty.
  Json describe() const;

 private:
  std::int64_t count_ = 0;
  std::int64_t min_ = INT64_MAX;
  std::int64_t max_ = INT64_MIN;
  double sum_ = 0;
  int shift_ = 0;  // A value is in bin `value >> shift_`.
  std::map<std::int64_t, std::int64_t> bins_;
};

}  // namespace headrace::recordtool
