#include "ocr/training/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headrace::ocr {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double rising_steps = 30;
constexpr double falling_share = 0.7;
constexpr double steps_for_each_cooling_step = 10;

double step_limit(const Limits& limits, double steps_per_epoch) {
  if (!limits.steps && !limits.epochs && !limits.seconds) {
    return std::clamp(std::ceil(40 * steps_per_epoch), 4'000.0, 200'000.0);
  }
  constexpr double rounding_error = 1e-6;  // It must not add a step to a whole number of them.
  const double by_epochs =
      limits.epochs
          ? std::ceil(static_cast<double>(*limits.epochs) * steps_per_epoch - rounding_error)
          : unlimited;
  return limits.steps ? std::min(static_cast<double>(*limits.steps), by_epochs) : by_epochs;
}

}  // namespace

Schedule::Schedule(const Limits& limits, double steps_per_epoch, RateShape shape)
    : steps_(step_limit(limits, steps_per_epoch)),
      seconds_(limits.seconds.value_or(unlimited)),
      shape_(shape),
      cooled_at_(unlimited) {}

void Schedule::cool_down_from(std::int64_t steps) {
  cooling_steps_ = std::ceil(static_cast<double>(steps) / steps_for_each_cooling_step);
  cooled_at_ = static_cast<double>(steps) + cooling_steps_;
}

double Schedule::planned_fraction(std::int64_t steps, double seconds) const {
  return std::min(std::max(static_cast<double>(steps) / steps_, seconds / seconds_), 1.0);
}

double Schedule::fraction(std::int64_t steps, double seconds) const {
  return std::clamp(static_cast<double>(steps) / cooled_at_, planned_fraction(steps, seconds), 1.0);
}

double Schedule::rate_share(std::int64_t steps, double seconds) const {
  const double cooling = std::min((cooled_at_ - static_cast<double>(steps)) / cooling_steps_, 1.0);
  if (shape_ == RateShape::constant) return cooling;
  const double rising = static_cast<double>(steps + 1) / rising_steps;
  return cooling * std::min({rising, 1.0, (1 - planned_fraction(steps, seconds)) / falling_share});
}

}  // namespace headrace::ocr
