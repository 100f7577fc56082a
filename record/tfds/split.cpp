#include "record/tfds/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/error.hpp>
#include <numeric>
#include <optional>

#include "lib/base/text.hpp"

namespace headrace::tfds_format {
namespace {

constexpr std::size_t most_slices = 4'000'000;

/// What stands in brackets. Its bounds are whole numbers, unless the unit is "%".
struct Selector {
  std::optional<double> from{};
  std::optional<double> to{};
  std::string_view unit{};
};

[[noreturn]] void refuse_syntax(std::string_view term) {
  throw Error(
      fmt::format("{} is no split. Give one such as \"train\", \"train[:90%]\", "
                  "\"train[100:200]\", \"train[0shard]\" or \"train+test\".",
                  in_quotes(term)));
}

/// Removes a bound's unit. As in TFDS, the first that is given holds for both.
void take_unit(std::string_view& bound, std::string_view& unit) {
  for (const std::string_view one : {"%", "shard"}) {
    if (bound.size() <= one.size() || !bound.ends_with(one)) continue;
    bound.remove_suffix(one.size());
    if (unit.empty()) unit = one;
    return;
  }
}

std::optional<double> bound_in(std::string_view text, std::string_view unit,
                               std::string_view term) {
  if (text.empty()) return {};
  std::string digits(text);
  std::erase(digits, '_');
  double bound = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), bound);
  const char* allowed = unit == "%" ? "-.0123456789" : "-0123456789";
  if (error != std::errc() || end != digits.data() + digits.size() ||
      digits.find_first_not_of(allowed) != std::string::npos) {
    refuse_syntax(term);
  }
  if (unit == "%" && std::abs(bound) > 100) {
    throw Error(fmt::format("{} goes past 100%.", in_quotes(term)));
  }
  return bound;
}

Selector parse_selector(std::string_view text, std::string_view term) {
  const std::size_t colon = text.find(':');
  std::string_view from = text.substr(0, colon);
  std::string_view to = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  Selector selector;
  take_unit(from, selector.unit);
  take_unit(to, selector.unit);
  selector.from = bound_in(from, selector.unit, term);
  selector.to = bound_in(to, selector.unit, term);
  if (!selector.from && !selector.to) refuse_syntax(term);
  if (colon != std::string_view::npos) return selector;
  if (selector.unit != "shard") refuse_syntax(term);
  selector.to = *selector.from + 1;
  return selector;
}

/// The records in Python's `shards[:bound]`.
double records_before_shard(const Split& split, double bound) {
  const auto shards = static_cast<double>(split.shard_lengths.size());
  const auto end =
      static_cast<std::ptrdiff_t>(std::clamp(bound < 0 ? shards + bound : bound, 0.0, shards));
  return static_cast<double>(
      std::reduce(split.shard_lengths.begin(), split.shard_lengths.begin() + end));
}

/// A bound as the number of a record.
std::int64_t record_at(const Split& split, double bound, std::string_view unit,
                       std::string_view term) {
  const auto count = static_cast<double>(split.count());
  if (unit == "%") bound = std::nearbyint(bound * count / 100);  // Ties go to even, as in Python.
  if (unit == "shard") bound = records_before_shard(split, bound);
  if (std::abs(bound) > count) {
    throw Error(fmt::format("{} goes past the split's {}.", in_quotes(term),
                            counted(split.count(), "record")));
  }
  return static_cast<std::int64_t>(bound < 0 ? count + bound : bound);
}

void add_slices(const Split& split, Selector selector, std::string_view term,
                std::vector<ShardSlice>& slices) {
  if (selector.unit == "shard" && selector.to && *selector.to <= 0) {
    *selector.to += static_cast<double>(split.shard_lengths.size());
  }
  std::int64_t from = selector.from ? record_at(split, *selector.from, selector.unit, term) : 0;
  std::int64_t to =
      selector.to ? record_at(split, *selector.to, selector.unit, term) : split.count();
  for (std::size_t shard = 0; shard < split.shard_lengths.size(); ++shard) {
    const std::int64_t length = split.shard_lengths[shard];
    const ShardSlice slice{&split, shard, std::max<std::int64_t>(from, 0), std::min(to, length)};
    if (slice.first < slice.end) slices.push_back(slice);
    from -= length;
    to -= length;
  }
  if (slices.size() > most_slices) throw Error("the split names too many shards.");
}

const Split& split_named(const std::vector<Split>& splits, std::string_view name) {
  const auto found = std::ranges::find(splits, name, &Split::name);
  if (found != splits.end()) return *found;
  std::vector<std::string> names(splits.size());
  std::ranges::transform(splits, names.begin(), &Split::name);
  throw Error(
      fmt::format("there is no split {}. The splits are {}.", in_quotes(name), quoted_list(names)));
}

void add_term(const std::vector<Split>& splits, std::string_view term,
              std::vector<ShardSlice>& slices) {
  term.remove_prefix(std::min(term.find_first_not_of(" \t"), term.size()));
  term = term.substr(0, term.find_last_not_of(" \t") + 1);
  const std::string_view name = term.substr(0, term.find('['));
  if (term == "all") {
    for (const Split& split : splits) add_slices(split, {}, term, slices);
  } else if (name.empty() || name == "all" || (name != term && !term.ends_with(']'))) {
    refuse_syntax(term);
  } else if (name == term) {
    add_slices(split_named(splits, name), {}, term, slices);
  } else {
    const std::string_view inside = term.substr(name.size() + 1, term.size() - name.size() - 2);
    add_slices(split_named(splits, name), parse_selector(inside, term), term, slices);
  }
}

}  // namespace

std::int64_t Split::count() const {
  return std::reduce(shard_lengths.begin(), shard_lengths.end());
}

std::vector<ShardSlice> slice_splits(const std::vector<Split>& splits,
                                     std::string_view expression) {
  std::vector<ShardSlice> slices;
  for (std::size_t start = 0; start <= expression.size();) {
    const std::string_view term = expression.substr(start, expression.find('+', start) - start);
    add_term(splits, term, slices);
    start += term.size() + 1;
  }
  if (slices.empty()) throw Error(fmt::format("{} has no records.", in_quotes(expression)));
  return slices;
}

}  // namespace headrace::tfds_format
