#pragma once

#include <doctest/doctest.h>
#include <hwy/targets.h>

namespace headrace::testing {

/// Checks that vector code gives what the last of Highway's targets does, which is plain C++.
template <class Compute>
void check_all_instruction_sets_agree(Compute compute) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  hwy::SetSupportedTargetsForTest(targets.back());
  const auto plain = compute();
  for (const auto target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    CAPTURE(hwy::TargetName(target));
    CHECK(compute() == plain);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace headrace::testing
