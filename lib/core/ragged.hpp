#pragma once

// Fields that say how to read another one.

#include <cstddef>
#include <cstdint>
#include <headrace/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// Nested lists are a flat field, and beside it the lengths of the lists at each level, from 0 for
/// the outermost.
std::string row_lengths_name(std::string_view field, std::size_t level);

/// Where each list starts, and then where the last one ends. Throws Error, naming the field, unless
/// it is a list of lengths.
std::vector<std::int64_t> row_offsets(const Tensor& lengths, std::string_view name);

/// The shapes of a field's values, while those are still encoded.
std::string shape_field_of(std::string_view field);

}  // namespace headrace
