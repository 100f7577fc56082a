#include <fmt/core.h>
#include <cmath>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

using Predicate = std::function<bool(const Element&)>;

class FilterIterator final : public Iterator {
 public:
  FilterIterator(const Dataset& input, const std::string& op, const Predicate& keep,
                 const Context& context, CursorReader& from)
      : op_(op),
        keep_(keep),
        is_endless_(Node::of(input).may_be_endless),
        input_(input, context, from) {}

  bool next(Element& out) override {
    constexpr std::int64_t patience = 1'000'000;
    for (std::int64_t rejected = 0; !is_endless_ || rejected < patience; ++rejected) {
      if (!input_.next(out)) return false;
      if (for_row(op_, out.origin(), [&] { return keep_(out); })) return true;
    }
    throw Error(
        op_, fmt::format(
                 "the last {} rows were all rejected, and the input is endless. If that is as it "
                 "should be, put this op before repeat().",
                 with_commas(patience)));
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  const std::string& op_;
  const Predicate& keep_;
  bool is_endless_;
  Input input_;
};

Dataset add_filter(const Dataset& input, const std::string& op, std::string arguments,
                   Predicate keep) {
  return Dataset({.name = op,
                  .arguments = std::move(arguments),
                  .inputs = {input},
                  .schema = input.schema(),
                  .open = opens<FilterIterator>(input, op, std::move(keep))});
}

/// A number in [0, 1) that depends on the values alone. Users' splits rest on it never changing.
double place_in_split(const Element& row, const std::string& key) {
  std::uint32_t checksum = key.empty() ? 0 : checksum_of(row[key]);
  for (std::size_t i = 0; key.empty() && i < row.size(); ++i)
    checksum = checksum_of(row[i], checksum);
  return static_cast<double>(Random(checksum).bits() >> 11U) * 0x1p-53;
}

}  // namespace

Dataset Dataset::filter(Predicate keep) const {
  return add_filter(*this, "filter", "", std::move(keep));
}

std::pair<Dataset, Dataset> Dataset::split(double fraction, const SplitOptions& options) const {
  if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
    throw Error("split", fmt::format("the fraction must be from 0 to 1, not {}.", fraction));
  }
  if (options.key.empty() && node_->changes_rows_at_random) {
    throw Error(
        "split",
        "rows are changed at random before this, so they would change sides. Split earlier, "
        "or give a key field that stays the same.");
  }
  if (!options.key.empty() && schema().known()) as_op("split", [&] { schema()[options.key]; });
  const auto side = [&](bool is_fraction) {
    std::string arguments = fmt::format("{} {}", is_fraction ? "only" : "all but", fraction);
    if (!options.key.empty()) arguments += ", key=" + in_quotes(options.key);
    return add_filter(*this, "split", std::move(arguments),
                      [=, key = options.key](const Element& row) {
                        return (place_in_split(row, key) < fraction) == is_fraction;
                      });
  };
  return {side(false), side(true)};
}

}  // namespace headrace
