#include "ops/episodes/episode.hpp"

#include "lib/base/text.hpp"
#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"

namespace headrace {

std::int64_t EpisodeInMemory::count_rows(std::size_t field) {
  if (fields_[field].shape().rank() > 0) return fields_[field].shape()[0];
  throw Error(
      fmt::format("{} is a scalar, so it has no steps.", in_quotes(fields_.names()[field])));
}

std::int64_t EpisodeInMemory::offset_of(std::size_t field, std::int64_t row) {
  if (!offsets_.contains(field))
    offsets_[field] = row_offsets(fields_[field], fields_.names()[field]);
  return offsets_[field].at(row);
}

void EpisodeInMemory::read_rows(std::size_t field, std::int64_t first, std::int64_t end,
                                Tensor& out) {
  const Tensor& all = fields_[field];
  const Shape row = without_first(all.shape());
  out.reset(all.dtype(), with_first(end - first, row));
  copy_values(all, first * size_of(row), out.size(), out, 0);
}

}  // namespace headrace
