#include "ocr/training/schedule.hpp"

#include <doctest/doctest.h>

namespace headrace::ocr {
namespace {

TEST_CASE("A run ends at whichever limit comes first") {
  const Schedule schedule({.steps = 1000, .epochs = 2, .seconds = 60}, 100.25);
  CHECK(schedule.fraction(200, 0) < 1);
  CHECK(schedule.fraction(201, 0) == 1);
  CHECK(schedule.fraction(10, 30) == 0.5);
  CHECK(schedule.fraction(10, 61) == 1);
  CHECK(Schedule({.steps = 10, .epochs = 2}, 100).fraction(10, 0) == 1);
  CHECK(Schedule({.seconds = 60}, 1).fraction(1'000'000, 0) == 0);
}

TEST_CASE("A run with no limit ends by itself, however much data there is") {
  CHECK(Schedule({}, 0.25).fraction(2'000, 1e9) == 0.5);
  CHECK(Schedule({}, 500).fraction(10'000, 0) == 0.5);
  CHECK(Schedule({}, 1e7).fraction(100'000, 0) == 0.5);
}

TEST_CASE("A whole number of steps in some epochs is not rounded up") {
  CHECK(Schedule({.epochs = 7}, 29.0 / 7).fraction(29, 0) == 1);
}

TEST_CASE("Cooling down takes a tenth more steps, over which the rate falls to zero") {
  Schedule schedule({.steps = 1000}, 1, RateShape::constant);
  CHECK(schedule.rate_share(0, 0) == 1);
  CHECK(schedule.rate_share(999, 0) == 1);
  schedule.cool_down_from(200);
  CHECK(schedule.rate_share(200, 0) == 1);
  CHECK(schedule.rate_share(215, 0) == 0.25);
  CHECK(schedule.fraction(219, 0) < 1);
  CHECK(schedule.fraction(220, 0) == 1);
  schedule.cool_down_from(990);
  CHECK(schedule.fraction(1000, 0) == 1);
}

TEST_CASE("The learning rate rises, holds, and falls to zero at the limit") {
  const Schedule by_steps({.steps = 1000}, 1);
  CHECK(by_steps.rate_share(0, 0) == doctest::Approx(1.0 / 30));
  CHECK(by_steps.rate_share(200, 0) == 1);
  CHECK(by_steps.rate_share(650, 0) == doctest::Approx(0.5));
  CHECK(by_steps.rate_share(1000, 0) == 0);
  CHECK(Schedule({.seconds = 100}, 1).rate_share(200, 65) == doctest::Approx(0.5));
}

}  // namespace
}  // namespace headrace::ocr
