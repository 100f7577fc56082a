#include "ocr/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headrace::ocr {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double rising_steps = 30;
constexpr double falling_share = 0.7;

double step_limit(const Limits& limits, double steps_per_epoch) {
  if (!limits.steps && !limits.epochs && !limits.seconds) {
    return std::clamp(std::ceil(40 * steps_per_epoch), 4'000.0, 200'000.0);
  }
  const double by_epochs =
      limits.epochs ? std::ceil(static_cast<double>(*limits.epochs) * steps_per_epoch) : unlimited;
  return limits.steps ? std::min(static_cast<double>(*limits.steps), by_epochs) : by_epochs;
}

}  // namespace

Schedule::Schedule(const Limits& limits, double steps_per_epoch)
    : steps_(step_limit(limits, steps_per_epoch)), seconds_(limits.seconds.value_or(unlimited)) {}

double Schedule::fraction(std::int64_t steps, double seconds) const {
  return std::min(std::max(static_cast<double>(steps) / steps_, seconds / seconds_), 1.0);
}

double Schedule::rate_share(std::int64_t steps, double seconds) const {
  const double rising = static_cast<double>(steps + 1) / rising_steps;
  return std::min({rising, 1.0, (1 - fraction(steps, seconds)) / falling_share});
}

}  // namespace headrace::ocr
