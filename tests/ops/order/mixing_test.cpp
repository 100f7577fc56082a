// Statistical tests of the shuffles. They are seeded, and each bound is about 4 standard
// deviations.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using Counts = std::map<Integers, double>;

/// Pearson's test of counts against their expected values.
void check_chi_squared(const Counts& seen, const Counts& expected) {
  double statistic = 0;
  for (const auto& [outcome, count] : seen) CHECK(expected.contains(outcome));
  for (const auto& [outcome, count] : expected) {
    const double difference = (seen.contains(outcome) ? seen.at(outcome) : 0) - count;
    statistic += difference * difference / count;
  }
  const auto freedom = static_cast<double>(expected.size() - 1);
  CHECK(std::abs(statistic - freedom) < 4 * std::sqrt(2 * freedom));
}

Counts count_orders(const Dataset& shuffled, std::int64_t epochs) {
  Counts counts;
  for (const Element& epoch :
       shuffled.repeat(epochs).batch(shuffled.cardinality()).iterate({.seed = 1, .threads = 1})) {
    ++counts[integers({epoch})];
  }
  return counts;
}

/// All orders that a reservoir can give are equally likely: those where no row comes more than
/// `buffer` - 1 places early.
Counts reservoir_orders(std::int64_t rows, std::int64_t buffer, double epochs) {
  Counts counts;
  Integers order(rows);
  std::iota(order.begin(), order.end(), 0);
  do {
    std::int64_t place = 0;
    if (std::ranges::all_of(order, [&](std::int64_t row) { return row < place++ + buffer; }))
      counts[order] = 0;
  } while (std::ranges::next_permutation(order).found);
  for (auto& [outcome, count] : counts) count = epochs / static_cast<double>(counts.size());
  return counts;
}

TEST_CASE("shuffle has exactly a reservoir's distribution of orders") {
  check_chi_squared(count_orders(range(6).shuffle(3), 4000), reservoir_orders(6, 3, 4000));
  check_chi_squared(count_orders(range(5).shuffle(5), 4000), reservoir_orders(5, 5, 4000));
}

TEST_CASE("a row's stay in the shuffle buffer is geometric, not bounded by a block") {
  constexpr std::int64_t buffer = 100;
  constexpr std::int64_t rows = 40'000;
  const Integers order = integers(read_rows(range(2 * rows).shuffle(buffer).batch(2 * rows)));
  Counts seen;
  for (std::int64_t place = 0; place < std::ssize(order); ++place) {
    const std::int64_t stay = place + buffer - 1 - order[place];
    if (order[place] >= buffer && order[place] < rows + buffer)
      ++seen[{std::min<std::int64_t>(stay / 25, 20)}];
  }
  Counts expected;
  const auto still_there = [](std::int64_t bin) {
    return rows * std::pow(1 - 1.0 / buffer, 25 * bin);
  };
  for (std::int64_t bin = 0; bin <= 20; ++bin)
    expected[{bin}] = still_there(bin) - (bin < 20 ? still_there(bin + 1) : 0);
  check_chi_squared(seen, expected);
}

TEST_CASE("global_shuffle makes every order of a few rows equally often") {
  check_chi_squared(count_orders(range(5).global_shuffle(), 3000), reservoir_orders(5, 5, 3000));
}

TEST_CASE("global_shuffle favours no place for a row, and no row for a neighbour") {
  constexpr std::int64_t rows = 30'000;
  constexpr std::int64_t bins = 20;
  const Integers order = integers(read_rows(range(rows).global_shuffle().batch(rows)));
  Counts places;
  Counts low_digits;
  Counts neighbours;
  for (std::int64_t i = 0; i < rows; ++i) {
    ++places[{i * bins / rows, order[i] * bins / rows}];
    ++low_digits[{i % bins, order[i] % bins}];
    ++neighbours[{order[i] * bins / rows, order[(i + 1) % rows] * bins / rows}];
  }
  Counts even;
  for (std::int64_t cell = 0; cell < bins * bins; ++cell)
    even[{cell / bins, cell % bins}] = static_cast<double>(rows) / (bins * bins);
  for (const Counts& seen : {places, low_digits, neighbours}) check_chi_squared(seen, even);
}

}  // namespace
}  // namespace headrace::testing
