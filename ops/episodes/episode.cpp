#include "ops/episodes/episode.hpp"

#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"

namespace headrace {

const std::vector<std::int64_t>& Episode::offsets(std::size_t field, std::string_view name) {
  if (!offsets_.contains(field)) {
    Tensor lengths;
    read_whole(field, lengths);
    offsets_.emplace(field, row_offsets(lengths, name));
  }
  return offsets_.at(field);
}

void EpisodeInMemory::read_rows(std::size_t field, std::int64_t first, std::int64_t end,
                                Tensor& out) {
  const Tensor& all = fields_[field];
  const Shape row = without_first(all.shape());
  out.reset(all.dtype(), with_first(end - first, row));
  copy_values(all, first * size_of(row), out.size(), out, 0);
}

}  // namespace headrace
