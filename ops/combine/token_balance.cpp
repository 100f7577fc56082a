#include "ops/combine/token_balance.hpp"

#include <algorithm>
#include <utility>

#include "lib/base/checks.hpp"
#include "ops/plan/arguments.hpp"

namespace headrace {

TokenBalance::TokenBalance(std::size_t datasets, CursorReader& from)
    : weights_checksum_(from.read()), given_(datasets) {
  for (Given& given : given_) {
    given.rows = from.read(largest_count);
    given.tokens = from.read(largest_count);
  }
}

void TokenBalance::use_weights(const std::vector<double>& weights) {
  const std::int64_t checksum = Setting(weights).checksum(0);
  if (std::exchange(weights_checksum_, checksum) != checksum) std::ranges::fill(given_, Given());
}

std::size_t TokenBalance::choose(const std::vector<double>& weights, const Random& random) const {
  constexpr double most_rows_late = 4;
  std::size_t chosen = weights.size();
  double soonest = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const auto tokens = static_cast<double>(given_[i].tokens);
    const double mean_row = (tokens + 1) / static_cast<double>(given_[i].rows + 1);
    const double rows_late = most_rows_late * random.child(i).child(given_[i].rows).uniform();
    const double due = (tokens + rows_late * mean_row) / weights[i];
    if (chosen < weights.size() && due >= soonest) continue;
    chosen = i;
    soonest = due;
  }
  return chosen;
}

void TokenBalance::count(std::size_t dataset, std::int64_t tokens) {
  Given& given = given_[dataset];
  ++given.rows;
  given.tokens =
      std::min(given.tokens + std::clamp<std::int64_t>(tokens, 1, largest_count), largest_count);
}

void TokenBalance::save(Cursor& to) const {
  to.write(weights_checksum_);
  for (const Given& given : given_) {
    to.write(given.rows);
    to.write(given.tokens);
  }
}

}  // namespace headrace
