#include "record/example/absence_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "lib/base/text.hpp"
#include "record/example/parser.hpp"
#include "record/example/usual.hpp"

namespace headrace {
namespace {

// A rare feature may well be absent from the first few records, but not beside one so like it.
constexpr std::int64_t many_records = 1000;
constexpr std::int64_t enough_for_a_typo = 100;
constexpr std::size_t edits_in_a_typo = 2;

// Wide records can have thousands of rare features, and each is compared with every other name.
constexpr std::int64_t most_named = 20;

/// Levenshtein's distance, between the starts of names that are very long.
std::size_t edits_between(std::string_view a, std::string_view b) {
  constexpr std::size_t longest = 200;
  b = b.substr(0, longest);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a.substr(0, longest)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

AbsenceWatch::AbsenceWatch(std::string op, const Features& features,
                           const std::optional<Features>& sequence)
    : op_(std::move(op)) {
  for (const Features& some : {features, sequence.value_or(Features())}) {
    for (const auto& [name, feature] : some) {
      const bool may_be_absent = feature.default_value || has_open_length(feature);
      is_settled_[name] = !may_be_absent;
      in_doubt_ += may_be_absent ? 1 : 0;
    }
  }
}

void AbsenceWatch::look_at(std::string_view record) {
  const std::vector<std::string> present = feature_names_in(record);
  for (const std::string& name : present) {
    if (const auto asked = is_settled_.find(name); asked != is_settled_.end())
      settle(asked->second);
  }
  const std::int64_t records = ++records_;
  if (records != enough_for_a_typo && records != many_records) return;
  std::int64_t missing = 0;
  for (auto& [name, is_settled] : is_settled_) {
    if (is_settled) continue;
    if (++missing > most_named) {
      if (records == many_records) settle(is_settled);
      continue;
    }
    const std::string nearest = nearest_name(name, present);
    const bool is_typo = !nearest.empty() &&
                         edits_between(name, nearest) <= std::min(edits_in_a_typo, name.size() / 4);
    if ((records < many_records && !is_typo) || !settle(is_settled)) continue;
    fmt::print(
        stderr, "headrace: {}: the feature {} is in none of the first {}.{}\n", op_,
        in_quotes(name), counted(records, "record"),
        nearest.empty() ? "" : fmt::format(" The nearest name there is {}.", in_quotes(nearest)));
  }
  if (records == many_records && missing > most_named) {
    fmt::print(stderr, "headrace: {}: the same holds for {}.\n", op_,
               counted(missing - most_named, "more feature"));
  }
}

/// True for the one caller that does.
bool AbsenceWatch::settle(std::atomic<bool>& is_settled) {
  if (is_settled || is_settled.exchange(true)) return false;
  --in_doubt_;
  return true;
}

/// Among those that were not asked for.
std::string AbsenceWatch::nearest_name(const std::string& name,
                                       const std::vector<std::string>& present) const {
  std::string nearest;
  std::size_t fewest_edits = SIZE_MAX;
  for (const std::string& other : present) {
    const std::size_t edits = is_settled_.contains(other) ? SIZE_MAX : edits_between(name, other);
    if (edits < fewest_edits) nearest = other;
    fewest_edits = std::min(fewest_edits, edits);
  }
  return nearest;
}

}  // namespace headrace
