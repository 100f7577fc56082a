#pragma once

// Packed runs of varints, which is how an Example holds integers. Both throw Malformed.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace headrace::wire {

std::size_t count_varints(std::string_view run);

/// Decodes a run that has been counted to the start of `room`, and returns the count again. It is
/// faster with room to spare, and may then write zeros after the last value.
std::size_t decode_varints(std::string_view run, std::span<std::int64_t> room);

}  // namespace headrace::wire
