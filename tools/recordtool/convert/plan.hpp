#pragma once

// Which sample goes where. It follows from names, sizes and options alone.

#include <cstdint>
#include <string>
#include <vector>

#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// The contents of one folder of shards.
struct Part {
  std::string name{};             ///< Of its split, or empty if there are none.
  std::vector<Sample> samples{};  ///< In the order that they are written.
  std::int64_t shards = 1;        ///< No more than the samples.

  /// The sizes differ by one at most.
  std::int64_t records_in(std::int64_t shard) const {
    return (std::ssize(samples) + shards - 1 - shard) / shards;
  }
};

/// Splits and shuffles. Throws Error if a part would be empty.
std::vector<Part> plan_parts(std::vector<Sample> samples, const std::vector<std::string>& splits,
                             const ConvertOptions& options);

}  // namespace headrace::recordtool
