#include "ops/plan/offsets.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"
#include "ops/plan/node.hpp"

namespace headrace {

void demand_no_offsets(std::string_view op, const Dataset& input, const FieldSet& fields) {
  if (!properties_of(input).is_ragged || fields.empty()) return;
  const auto refuse = [op](const std::string& pair, std::string_view other_way) {
    throw Error(op, fmt::format("after ragged_batch(), this could leave {} out of step. Call it "
                                "before that{}.",
                                pair, other_way));
  };
  if (!input.schema().known()) refuse("values and their offsets", ", or declare the rows' schema");
  const Names names = names_of(input.schema());
  for (const auto [values, offsets] : find_ragged_fields(*names)) {
    const std::vector pair{(*names)[values], (*names)[offsets]};
    if (fields.contains(pair[0]) || fields.contains(pair[1])) refuse(quoted_list(pair), "");
  }
}

void demand_whole_pairs(std::span<const std::string> fields, std::span<const std::string> kept) {
  const std::unordered_set<std::string_view> is_kept(kept.begin(), kept.end());
  for (const auto [values, offsets] : find_ragged_fields(fields)) {
    if (is_kept.contains(fields[values]) == is_kept.contains(fields[offsets])) continue;
    throw Error(fmt::format("{} says where the rows of {} are. Keep both, or neither.",
                            in_quotes(fields[offsets]), in_quotes(fields[values])));
  }
}

}  // namespace headrace
