#pragma once

// PATH.idx lists the frames of the plain TFRecord file PATH as text, one "offset length" line each,
// as DALI and the tfrecord Python package read them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/url.hpp"
#include "lib/io/source_file.hpp"

namespace headrace {

/// Where each frame starts, and then where the last one ends.
using Offsets = std::vector<std::int64_t>;

/// What the file's index says, if it has one that is well formed. It may not fit the file.
std::optional<Offsets> listed_offsets(const SourceFile& file);

/// The file's index, if it has one that fits it, whatever their dates.
std::optional<Offsets> read_index(const SourceFile& file);

/// Creates or replaces the file's index.
void write_index(const std::string& path, const Offsets& offsets);

/// One line of an index.
std::string index_line(std::int64_t offset, std::int64_t frame_size);

/// For a file that ends after `records` frames at byte `size`: how many more its index lists, if
/// the index agrees up to there. Otherwise 0.
std::int64_t records_cut_off(const SourceFile& file, std::int64_t records, std::int64_t size);

}  // namespace headrace
