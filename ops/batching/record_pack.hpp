#pragma once

// A batch's worth of records as one element, so that they reach a parser together. Small records
// lie end to end, which the processor streams through. Large ones are moved, not copied.

#include <cstddef>
#include <cstdint>
#include <headrace/dataset.hpp>
#include <string_view>
#include <vector>

namespace headrace {

/// A pack's tensors are this many, and its rows' origins are those of a batch.
constexpr std::size_t pack_fields = 3;

/// Packs rows that are single strings. A pack ends after every `size` rows, and before an error.
Dataset pack_records(const Dataset& records, std::int64_t size);

/// The records of the pack in an element's first fields. They last while those fields do.
void unpack_records(const Element& pack, std::vector<std::string_view>& records);

}  // namespace headrace
