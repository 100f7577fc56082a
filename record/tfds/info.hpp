#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "record/tfds/split.hpp"

namespace headrace::tfds_format {

/// What a dataset_info.json says.
struct Info {
  /// Throws Error if the split's template gives no name within the dataset's folder.
  std::string file_name(const Split& split, std::size_t shard) const;

  std::string name{};
  std::string version{};
  std::vector<Split> splits{};
};

/// Throws Error if the text is damaged, or tells of no TFRecord files.
Info parse_info(std::string_view text);

}  // namespace headrace::tfds_format
