#pragma once

#include <cstddef>
#include <vector>

#include "ops/pipeline/position.hpp"

namespace headrace {

/// The arguments that differ between a saved position and the plan that resumes it: a larger
/// `repeat` or `take` and, if the caller allows, another batch size or other weights.
class Changes {
 public:
  /// The plans must be the same otherwise. Throws Error for a change that can never be resumed.
  Changes(const std::vector<OpPrint>& saved, const Fingerprint& now, bool are_allowed);

  bool empty() const { return changed_.empty(); }

  /// Sets it up to open the position with the saved arguments.
  void prepare(Rehearsal& rehearsal) const;

  /// Throws Error if what was delivered would have been different with the new arguments.
  void check_after(const Rehearsal& rehearsal) const;

 private:
  void check(std::size_t op) const;

  /// A later op that forbids a change to this one's argument, if there is any.
  const PlanOp* find_obstacle(std::size_t op, bool is_extent, bool is_count) const;

  /// The first op after this one that has the trait or, with `is_set` false, lacks it.
  const PlanOp* find_consumer(std::size_t op, bool Traits::* trait, bool is_set = true) const;

  [[noreturn]] void refuse(std::size_t op, std::string_view advice) const;

  const std::vector<OpPrint>& saved_;
  const Fingerprint& now_;
  bool are_allowed_;
  std::vector<std::size_t> changed_;
};

}  // namespace headrace
