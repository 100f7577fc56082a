#pragma once

#include <cstdint>
#include <headrace/op.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ops/engine/run.hpp"
#include "ops/pipeline/fingerprint.hpp"

namespace headrace {

constexpr std::uint32_t position_version = 2;

/// What Pipeline::save() encodes.
struct Position {
  std::uint32_t version = position_version;
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;
  std::vector<OpPrint> ops{};
  Cursor cursor{};
  std::vector<EarlierWeights> earlier_weights{};
  std::vector<FilesPrint> opened_files{};
  bool began_in_version_1 = false;
};

std::string encode_position(const Position& position);

/// Throws Error if the bytes are damaged, or of a later version.
Position decode_position(std::string_view bytes);

}  // namespace headrace
