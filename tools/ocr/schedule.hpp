#pragma once

#include <cstdint>
#include <optional>

namespace headrace::ocr {

/// Training ends at whichever of these comes first.
struct Limits {
  std::optional<std::int64_t> steps{};
  std::optional<std::int64_t> epochs{};
  std::optional<double> seconds{};
};

/// Spreads the learning rate over a run of known length: a short rise, a plateau, and then a
/// straight fall that reaches zero at the limit.
class Schedule {
 public:
  /// With no limit at all, the run lasts 40 epochs, but from 4,000 to 200,000 steps.
  Schedule(const Limits& limits, double steps_per_epoch);

  /// How much of the run is over. It ends at 1.
  double fraction(std::int64_t steps, double seconds) const;

  /// The share of the peak rate for the step after `steps`.
  double rate_share(std::int64_t steps, double seconds) const;

 private:
  double steps_;
  double seconds_;
};

}  // namespace headrace::ocr
