#pragma once

#include <cstdint>
#include <string>

#include "ops/plan/division.hpp"
#include "ops/plan/traits.hpp"

namespace headrace {

/// What holds for a dataset's rows, given its last op and all before. They are derived once, when
/// the op is added, and every refusal is a rule over them.
struct Properties {
  /// Adds those of one input.
  void merge(const Properties& input);

  /// Then applies the op's own traits.
  void apply(const Traits& traits, const std::string& name, const std::string& description);

  /// Whether a row may have other neighbours, or another index, each time that it comes.
  bool places_vary() const { return order != Order::fixed || has_repeats; }

  /// The order that an op adds if it chooses among these rows by their values.
  Order order_by_values() const { return changes_rows_at_random ? Order::drawn : Order::fixed; }

  Order order = Order::fixed;
  std::string unrepeated_shuffle{};  ///< An op with chance in its order, and no repeat after it.
  bool is_shuffled_anew = false;     ///< One such op draws that order itself, and is not cached.
  bool is_shuffled_freely = false;   ///< An op has drawn its order from the pipeline's seed.
  bool count_is_drawn = false;       ///< How many rows it has may depend on the seed.
  bool has_repeats = false;
  bool is_constant = false;  ///< It is one row, over and over.
  FieldSet unsteady{};       ///< See Trace.
  std::int64_t splits = 0;
  bool is_batched = false;
  bool is_ragged = false;  ///< They are batches in which NAME_offsets divides NAME into rows.
  bool can_fail = false;

  bool has_steps = false;
  bool has_shuffled_steps = false;  ///< They are read by index, so a rank can ask for its own.

  /// A bad row may give the rows after it other places in order than they have by index.
  bool indices_may_shift = false;

  /// The random ops up to here. Only those count, so that adding any other op leaves every draw as
  /// it was.
  std::uint64_t salt = 0;
  bool changes_rows_at_random = false;

  std::string unreplayable_op{};  ///< An op that cannot give its rows again, if there is one.
  std::int64_t rows_replayed = 0;

  /// A larger count could make it go on after its end, so its position there must be kept.
  bool may_grow = false;

  Division division{};

  std::int64_t depth = 1;
  std::int64_t op_count = 1;
};

}  // namespace headrace
