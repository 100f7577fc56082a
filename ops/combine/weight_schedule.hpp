#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "ops/engine/scope.hpp"

namespace headrace {

/// The weights of each draw in one pass of a mixture. They are its argument, but for the draws from
/// before a resume changed that: an op after the mixture may hold those rows, and replay them.
class WeightSchedule {
 public:
  WeightSchedule(const Scope& scope, std::int64_t draw);

  /// Returns whether the weights have changed.
  bool move_to(std::int64_t draw);

  const std::vector<double>& weights() const { return periods_.front().weights; }

 private:
  struct Period {
    std::int64_t end;
    std::vector<double> weights;
  };

  std::vector<std::int64_t> moment_of(std::int64_t draw) const;

  const Scope& scope_;
  std::uint64_t mixture_;
  std::deque<Period> periods_;
};

}  // namespace headrace
