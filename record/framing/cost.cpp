#include "record/framing/cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/base/text.hpp"

namespace headrace {
namespace {

/// For a file with no row to measure. Then a large ruin at least counts for much.
constexpr double guessed_row_size = 1000;

double mean_row_size(const LostSpan& span) {
  const double rows = static_cast<double>(span.start.record) + (span.nearby_size > 0 ? 1 : 0);
  if (rows <= 0) return guessed_row_size;
  return std::max(static_cast<double>(span.start.offset + span.nearby_size) / rows, 1.0);
}

}  // namespace

Cost exact_cost(std::int64_t records) { return {{.records = records}, counted(records, "record")}; }

Cost estimated_cost(const LostSpan& span, ByteStream& stream) {
  const bool is_at_end = stream.peek(1).empty() && stream.ending() == Ending::clean;
  const std::int64_t bytes = stream.offset() - span.start.offset;
  const double hidden = span.is_cut ? 0 : stream.hidden_bytes();
  const std::int64_t rows = std::max<std::int64_t>(
      std::llround((static_cast<double>(bytes) + hidden) / mean_row_size(span)), 1);
  const Loss loss{.records = rows, .is_exact = false};
  if (span.is_cut) return {loss, "the rest of the file, however long it was"};
  return {loss, fmt::format("{}, or about {}",
                            is_at_end ? "the rest of the file" : counted(bytes, "byte"),
                            counted(rows, span.noun))};
}

}  // namespace headrace
