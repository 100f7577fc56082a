#pragma once

// For making files that pass their checksums, and then spoiling them.

#include <cstdint>
#include <headrace/record.hpp>
#include <string>
#include <string_view>

#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {

/// A TFRecord header, and a whole frame.
std::string header_for(std::uint64_t length);
std::string frame_of(std::string_view payload);

/// One gzip member or zlib stream. Level 0 stores the bytes as they are, so damage gets through.
std::string compressed(std::string_view plain, Compression compression, int level);

enum Damage : std::uint8_t { flip, cut, drop, repeat, damage_kinds };

/// Takes a count below 4, and then for each a Damage, a place of three bytes, and an amount.
void damage(std::string& bytes, Choices& recipe);

}  // namespace headrace::fuzz
