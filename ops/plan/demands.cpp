#include "ops/plan/demands.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>

#include "lib/base/text.hpp"

namespace headrace {
namespace {

[[noreturn]] void refuse_to_split(std::string_view what, std::string_view other_way) {
  throw Error("split",
              fmt::format("{} may depend on chance, or on the row's place in a shuffled "
                          "or repeated order, so rows would change sides. Split earlier{}.",
                          what, other_way));
}

}  // namespace

void check_can_skip(const Properties& rows) {
  if (rows.unrepeated_shuffle.empty()) return;
  throw Error(
      "skip",
      fmt::format(
          "{} comes before this, so other rows would be skipped in each run or pass, and those "
          "held out by take() would be trained on. Use split(), or shuffle with a seed and "
          "without reshuffle_each_iteration. To go on from where a run stopped, resume it.",
          rows.unrepeated_shuffle));
}

void check_can_split(const Properties& rows, const std::string& key) {
  if (key.empty() && !rows.unsteady.empty()) {
    refuse_to_split("a row's values",
                    rows.unsteady.all ? "" : ", or give a key field that stays the same");
  }
  if (rows.unsteady.contains(key)) refuse_to_split("the key " + in_quotes(key), "");
}

void Demands::pass_through(const Traits& op) {
  if (op.repeats) is_skipped = false;
  if (is_split && op.trace) {
    FieldSet by_place;
    op.trace(by_place, true);
    is_split_by_place |= !by_place.empty();
  }
  is_split |= op.splits;
  is_expanded |= op.opens_datasets;
  is_annotated |= op.moves_annotations;
}

void Demands::check(const Properties& rows) const {
  if (is_skipped) check_can_skip(rows);
  if (!is_split) return;
  if (!rows.unsteady.empty() || (is_split_by_place && rows.places_vary())) {
    refuse_to_split("the rows of a function's dataset", ", or within that function");
  }
  if (rows.splits > 0) {
    throw Error("split",
                "a function before this gives datasets that are split already, and the two splits "
                "would not be independent. Make both within that function, or both after it.");
  }
}

}  // namespace headrace
