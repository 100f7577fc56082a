#pragma once

#include <any>
#include <cstddef>
#include <functional>
#include <headrace/dataset.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/rows/step.hpp"

namespace headrace {

Dataset add_step(const Dataset& input, Step step);

/// The dataset's last op, if that is a step.
const Step* last_step(const Dataset& dataset);

/// The details of the dataset's last op, if that is a step which has some of this type.
template <class Details>
const Details* details_of_last_step(const Dataset& dataset) {
  const Step* step = last_step(dataset);
  return step ? std::any_cast<Details>(&step->details) : nullptr;
}

/// The details of a step that only picks fields of a known schema, and perhaps renames them.
struct PicksFields {
  std::vector<std::size_t> positions;  ///< Of each in the input.
};

/// What a field was called before the dataset's last step, if that only picks fields or changes
/// one.
std::optional<std::string> name_before_last_step(const Dataset& dataset, const std::string& field);

/// The details of a step that changes each value of some fields on its own, so that it may as well
/// be given a whole batch's. `apply` is as in FieldStep.
struct ChangesValues {
  std::vector<std::size_t> positions;
  std::function<void(Tensor& in, Tensor& out, Random& random)> apply;
  bool may_fail;
};

/// The details of truncate(), on a known schema.
struct CutsLists {
  std::vector<std::size_t> positions;
  std::int64_t length;
};

/// A step that replaces one field, or each of several alike.
struct FieldStep {
  std::string name{};
  Arguments arguments{};  ///< Besides the fields' names.
  bool random = false;

  /// Throws Error if the step cannot take such a tensor, and otherwise changes the type and shape
  /// to the result's. It sees the schema's field, whose dimensions may vary, when the dataset is
  /// built, and each row's own before `apply` does.
  std::function<void(DType& dtype, Shape& shape)> infer{};

  /// Writes the result to `out`, which holds stale values. It may swap `in` there, or ruin it.
  std::function<void(Tensor& in, Tensor& out, Random& random)> apply{};

  /// As in Step.
  std::function<std::optional<std::string>(const Tensor& in)> objection_if_annotated{};

  bool is_elementwise = false;  ///< Each value of the result comes from the one at its place.
  bool may_fail = true;         ///< On a tensor that `infer` has taken.
  bool knows_rank = true;       ///< If only the values tell it, the result's schema is unknown.

  std::any details{};
};

Dataset add_field_step(const Dataset& input, const FieldNames& fields, FieldStep step);

}  // namespace headrace
