#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace {

/// The numbers of the items in one bin, in rising order.
using Bin = std::vector<std::size_t>;

/// Best fit decreasing: from the largest item down, each goes in the fullest bin that can take it.
/// Bins come in the order of their largest items' numbers, so if the items were shuffled, large
/// and small ones are spread evenly among early and late bins. Saved positions depend on all this.
std::vector<Bin> fit_into_bins(std::span<const std::int64_t> sizes, std::int64_t capacity);

}  // namespace headrace
