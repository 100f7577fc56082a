#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace {

/// The numbers of the items in one bin, in rising order.
using Bin = std::vector<std::size_t>;

/// Puts each item in the fullest bin that can take it: from the largest item down, or as they come
/// if that takes fewer bins. Bins are in the order of the items that opened them, so shuffled items
/// of all sizes are spread among early and late ones. Saved positions depend on all this.
std::vector<Bin> fit_into_bins(std::span<const std::int64_t> sizes, std::int64_t capacity);

}  // namespace headrace
