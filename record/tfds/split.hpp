#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::tfds_format {

struct Split {
  std::int64_t count() const;

  std::string name{};
  std::vector<std::int64_t> shard_lengths{};
  std::string file_template{};
};

/// The records from `first` to before `end` of one shard.
struct ShardSlice {
  const Split* split = nullptr;
  std::size_t shard = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// What an expression such as "train[:90%]+test" means to TFDS. Throws Error for one that TFDS
/// refuses, which includes one with no records.
std::vector<ShardSlice> slice_splits(const std::vector<Split>& splits, std::string_view expression);

}  // namespace headrace::tfds_format
