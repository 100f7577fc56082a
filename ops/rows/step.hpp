#pragma once

// Ops that turn each row into one row. A run of them is fused into one parallel stage, so they hold
// no state and no thread code: they are functions, safe to call from several threads at once.
//
// They throw plain Errors. The stage adds the op's name and the row's origin, and makes it a
// DataError.

#include <any>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ops/plan/node.hpp"

namespace headrace {

/// Runs some work as an earlier step of that name would have: it gets the time, and the blame.
using AsEarlierOp = std::function<void(std::string_view op, const std::function<void()>& work)>;

struct Step {
  std::string name{};
  Arguments arguments{};
  Schema schema{};
  bool random = false;
  int max_parallel_calls = 0;  ///< 0 for no limit.
  Trace trace = mixes_fields;
  bool moves_annotations = false;  ///< As in Traits.

  /// The fields that it may move, reshape or rename. In a ragged batch, those must have no offsets.
  FieldSet rearranges{.all = true};

  /// Changes a row in place.
  std::function<void(Element& row, Random& random)> change{};

  /// Given instead of `change` by a step that makes a new kind of row, as parsing does. The old and
  /// the new rows' memory then stay on their own sides of it.
  std::function<void(Element& row, Element& out)> convert{};

  /// Given instead of `change` by a step that may have taken over the work of an earlier one.
  std::function<void(Element& row, Random& random, const AsEarlierOp&)> change_for_several{};

  /// Sees each row first, if a later op moves boxes or masks. A reason that it gives stops the run.
  std::function<std::optional<std::string>(const Element& row)> objection_if_annotated{};

  /// If it neither reads nor changes any other.
  std::optional<std::string> only_field{};

  /// For a rewrite that knows this kind of step.
  std::any details{};
};

}  // namespace headrace
