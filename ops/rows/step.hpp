#pragma once

// Ops that turn each row into one row. A run of them is fused into one parallel stage, so they hold
// no state and no thread code: they are functions, safe to call from several threads at once.
//
// They throw plain Errors. The stage adds the op's name and the row's origin, and makes it a
// DataError.

#include <any>
#include <functional>
#include <headrace/dataset.hpp>
#include <string>
#include <string_view>

#include "ops/engine/node.hpp"

namespace headrace {

struct Step {
  std::string name{};
  std::string arguments{};
  Schema schema{};
  bool random = false;
  int max_parallel_calls = 0;  ///< 0 for no limit.

  /// Changes a row in place.
  std::function<void(Element& row, Random& random)> change{};

  /// Given instead of `change` by a step that makes a new kind of row, as parsing does. The old and
  /// the new rows' memory then stay on their own sides of it.
  std::function<void(Element& row, Element& out)> convert{};

  /// For a later op that knows this kind of step, and can do its own work faster together with it.
  std::any details{};
};

Dataset add_step(const Dataset& input, Step step);

/// The details of the dataset's last op, if that is a step which has some of this type.
template <class Details>
const Details* details_of_last_step(const Dataset& dataset) {
  const Step* step = Node::of(dataset).abilities.step.get();
  return step ? std::any_cast<Details>(&step->details) : nullptr;
}

/// A step that replaces one field.
struct FieldStep {
  std::string name{};
  std::string arguments{};  ///< Besides the field's name.
  bool random = false;

  /// Throws Error if the step cannot take such a tensor, and otherwise changes the type and shape
  /// to the result's. It sees the schema's field, whose dimensions may vary, when the dataset is
  /// built, and each row's own before `apply` does.
  std::function<void(DType& dtype, Shape& shape)> infer{};

  /// Writes the result to `out`, which holds stale values. It may swap `in` there, or ruin it.
  std::function<void(Tensor& in, Tensor& out, Random& random)> apply{};

  std::any details{};
};

Dataset add_field_step(const Dataset& input, std::string_view field, FieldStep step);

}  // namespace headrace
