#pragma once

// What it costs to read past a damaged place.

#include <cstdint>
#include <headrace/error.hpp>
#include <string>
#include <string_view>

#include "record/compression/stream.hpp"

namespace headrace {

struct Cost {
  Loss loss{};
  std::string text = "1 record";  ///< To follow "That costs".
};

Cost exact_cost(std::int64_t records);

/// Bytes that no reader will give.
struct LostSpan {
  Origin start;
  std::string_view noun;         ///< For a row.
  bool is_cut = false;           ///< Whether the file ends within them, and was once longer.
  std::int64_t nearby_size = 0;  ///< Of a record at either end, if a header tells.
};

/// Goes by the mean size of the rows so far. The span ends where `stream` is, and takes in all that
/// a corrupt stream hides. Only the file and the place decide, so a resumed run agrees.
Cost estimated_cost(const LostSpan& span, ByteStream& stream);

}  // namespace headrace
