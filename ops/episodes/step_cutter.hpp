#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/options.hpp>
#include <headrace/schema.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lib/core/internals.hpp"
#include "ops/episodes/episode.hpp"

namespace headrace {

struct Cutting {
  /// A field's name in a step, if it is one of the steps'.
  std::optional<std::string> name_in_step(const std::string& field) const;

  StepsOptions options{};
  std::set<std::string> with_shape_fields{};  ///< Each one's shape_field_of() goes with it.
};

/// Makes the row of any step of episodes that have these fields. Any thread may call it.
class StepCutter {
 public:
  /// Throws Error if no field is the steps', or a window names none that is.
  StepCutter(Names fields, const Cutting& cutting);

  const Names& fields() const { return fields_; }

  /// Throws Error if such episodes cannot have steps.
  Schema schema(const Schema& episodes) const;

  /// The fields that have one row for each step.
  const std::vector<std::size_t>& fields_by_step() const { return by_step_; }

  /// Throws Error, naming the fields, if their lengths disagree.
  std::int64_t count_steps(Episode& episode) const;

  void cut(Episode& episode, const Origin& origin, std::int64_t steps, std::int64_t step,
           Element& out) const;

 private:
  struct Output {
    enum Kind : std::uint8_t { repeated, of_step, of_window, padding_of_window };

    std::size_t field = 0;
    Kind kind = repeated;
    StepWindow window{};

    /// For a flat field: the fields of lengths that lead from steps to its rows, outermost first.
    std::vector<std::size_t> levels{};
  };

  class Planner;

  static void cut_window(const Output& output, Episode& episode, std::int64_t steps,
                         std::int64_t step, Tensor& out);

  Names fields_;
  Names names_;
  std::vector<Output> outputs_;
  std::vector<std::size_t> by_step_;
};

}  // namespace headrace
