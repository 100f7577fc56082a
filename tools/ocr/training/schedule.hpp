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

enum class RateShape {
  trapezoid,  ///< A short rise, a plateau, and a straight fall that reaches zero at the limit.
  constant,
};

/// Says when a run ends, and spreads the learning rate over it.
class Schedule {
 public:
  /// With no limit at all, the run lasts 40 epochs, but from 4,000 to 200,000 steps.
  Schedule(const Limits& limits, double steps_per_epoch, RateShape shape = RateShape::trapezoid);

  /// Ends the run after a tenth more than `steps`, unless a limit comes first. Over that tenth the
  /// rate falls to zero, since stopping at a high rate would forgo the best part of the run.
  void cool_down_from(std::int64_t steps);

  /// How much of the run is over. It ends at 1.
  double fraction(std::int64_t steps, double seconds) const;

  /// The share of the peak rate for the step after `steps`.
  double rate_share(std::int64_t steps, double seconds) const;

 private:
  double planned_fraction(std::int64_t steps, double seconds) const;

  double steps_;
  double seconds_;
  RateShape shape_;
  double cooling_steps_ = 1;
  double cooled_at_;
};

}  // namespace headrace::ocr
