#pragma once

// Reading the records of a plain TFRecord file from any place, on any thread. These take only
// records that are sound, and leave anything else to the file's reader.

#include <cstdint>
#include <vector>

#include "ops/engine/stage.hpp"
#include "ops/sources/file_format.hpp"

namespace headrace {

/// Writes a whole frame's record to the row. False unless it passes both checksums.
bool take_frame(const FileFormat& format, std::string_view frame, const Origin& origin, Row& row);

/// Reads the frame of `size` bytes at the origin, and does the same.
bool read_frame(const FileFormat& format, const File& file, const Origin& origin, std::int64_t size,
                Row& row);

/// The offsets of the frames from one at `begin` on, and then the end of the last, by their headers
/// alone. It stops at `end`, at a header that is not sound, or on finding that the records are so
/// small that it is cheaper to read all their bytes. Returns false in that last case.
bool find_large_frames(const File& file, std::int64_t begin, std::int64_t end,
                       std::vector<std::int64_t>& offsets);

/// Adds the records that start in [begin, end) to the job, without their numbers, and returns where
/// the last one ends. The first is a guess: whatever looks like a header. If a record does start at
/// one of them, then that and all after it are right.
std::int64_t read_frames_in(const FileFormat& format, const File& file, std::string_view name,
                            std::int64_t begin, std::int64_t end, RowJob& job);

}  // namespace headrace
