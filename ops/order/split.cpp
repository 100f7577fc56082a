#include <fmt/format.h>

#include <cmath>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "ops/order/filter.hpp"
#include "ops/plan/demands.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

/// A number in [0, 1) that depends on the values alone, and is independent of those of the splits
/// before. Users' splits rest on it never changing.
double place_in_split(const Element& row, const std::string& key, std::int64_t splits_before) {
  std::uint32_t checksum = key.empty() ? 0 : checksum_of(row[key]);
  for (std::size_t i = 0; key.empty() && i < row.size(); ++i) {
    checksum = checksum_of(row[i], checksum);
  }
  Random random = splits_before == 0 ? Random(checksum) : Random(checksum).child(splits_before);
  return static_cast<double>(random.bits() >> 11U) * 0x1p-53;
}

}  // namespace

std::pair<Dataset, Dataset> Dataset::split(double fraction, const SplitOptions& options) const {
  if (const auto* late = LateDecoding::of(*this)) {
    const LateDecoding fields = late->parsed();
    const auto [rest, part] = fields.encoded.split(fraction, options);
    return {fields.after(rest), fields.after(part)};
  }
  if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
    throw Error("split", fmt::format("the fraction must be from 0 to 1, not {}.", fraction));
  }
  if (!options.key.empty() && schema().known()) as_op("split", [&] { schema()[options.key]; });
  check_can_split(node_->properties, options.key);

  const auto side = [&](bool is_fraction) {
    const auto keep = [=, key = options.key,
                       before = node_->properties.splits](const Element& row) {
      return (place_in_split(row, key, before) < fraction) == is_fraction;
    };
    const Word part{fmt::format("{} {}", is_fraction ? "only" : "all but", fraction)};
    return add_filter(*this,
                      {.name = "split",
                       .arguments = {{"fraction", part}, option("key", options.key)},
                       .traits = {.splits = true}},
                      keep);
  };
  return {side(false), side(true)};
}

}  // namespace headrace
