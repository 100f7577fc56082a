#include "ops/packing/best_fit.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace headrace {

std::vector<Bin> fit_into_bins(std::span<const std::int64_t> sizes, std::int64_t capacity) {
  using Entry = std::pair<std::int64_t, std::size_t>;
  std::vector<Entry> largest_first;
  largest_first.reserve(sizes.size());
  for (const std::int64_t size : sizes) largest_first.emplace_back(-size, largest_first.size());
  std::ranges::sort(largest_first);

  // A bin is known by the item that opened it.
  std::vector<std::size_t> bin_of(sizes.size());
  std::set<Entry> room_and_bin;
  for (const auto& [minus_size, item] : largest_first) {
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

}  // namespace headrace
