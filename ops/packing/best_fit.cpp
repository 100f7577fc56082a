#include "ops/packing/best_fit.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace headrace {
namespace {

std::vector<Bin> fit_in_order(std::span<const std::size_t> order,
                              std::span<const std::int64_t> sizes, std::int64_t capacity) {
  // A bin is known by the item that opened it.
  std::vector<std::size_t> bin_of(sizes.size());
  std::set<std::pair<std::int64_t, std::size_t>> room_and_bin;
  for (const std::size_t item : order) {
    auto fullest = room_and_bin.lower_bound({sizes[item], 0});
    if (fullest == room_and_bin.end()) fullest = room_and_bin.emplace(capacity, item).first;
    auto entry = room_and_bin.extract(fullest);
    bin_of[item] = entry.value().second;
    entry.value().first -= sizes[item];
    room_and_bin.insert(std::move(entry));
  }

  std::vector<Bin> bins(sizes.size());
  for (std::size_t item = 0; item < sizes.size(); ++item) bins[bin_of[item]].push_back(item);
  std::erase(bins, Bin());
  return bins;
}

}  // namespace

std::vector<Bin> fit_into_bins(std::span<const std::int64_t> sizes, std::int64_t capacity) {
  std::vector<std::size_t> as_given(sizes.size());
  std::iota(as_given.begin(), as_given.end(), 0);
  std::vector<std::size_t> largest_first = as_given;
  std::ranges::sort(largest_first, {},
                    [&](std::size_t item) { return std::pair(-sizes[item], item); });
  std::vector<Bin> bins = fit_in_order(largest_first, sizes, capacity);

  // Sorting does harm to items of about a third of a bin: two large ones leave no room for a third.
  const std::int64_t fewest = (std::reduce(sizes.begin(), sizes.end()) + capacity - 1) / capacity;
  if (std::ssize(bins) == fewest) return bins;
  std::vector<Bin> unsorted = fit_in_order(as_given, sizes, capacity);
  return unsorted.size() < bins.size() ? std::move(unsorted) : std::move(bins);
}

}  // namespace headrace
