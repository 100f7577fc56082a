#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/episodes/episode_records.hpp"
#include "record/steps/reader.hpp"

namespace headrace {

/// Where each episode of a dataset is, and how many steps it has: about 60 bytes for each. All that
/// is known of single steps stays in the indexes.
struct EpisodeTable {
  /// For each field, its numbers in one index.
  struct Keys {
    std::vector<std::uint32_t> of_values;
    std::vector<std::uint32_t> of_offsets;
  };

  struct Entry {
    std::uint32_t part;  ///< Of the source.
    bool is_regular;     ///< If it is not, each of its steps is its error, and it has at least one.
    std::int64_t record;
    step_index::RecordPlace place;
    std::int64_t steps;
    std::int64_t first_step = 0;
  };

  /// Finds or makes the indexes. `fields_by_step` have one row for each step.
  EpisodeTable(const EpisodeRecords& records, const std::vector<std::size_t>& fields_by_step);

  const Entry& episode_of(std::int64_t step) const;

  std::vector<SourceFile> indexes;  ///< These two for each part.
  std::vector<Keys> keys;
  std::vector<Entry> episodes;
  std::int64_t steps = 0;
};

}  // namespace headrace
