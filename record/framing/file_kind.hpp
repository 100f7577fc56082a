#pragma once

// What a file holds, by its first bytes and never by its name.

#include <memory>
#include <string_view>

#include "lib/io/file.hpp"
#include "record/compression/stream.hpp"

namespace headrace {

/// What a TFRecord file's first 12 bytes say. A valid record header comes before any magic number,
/// since a record's length can look like one.
Compression compression_of_records(std::string_view start);

/// The bytes of a file of records or of text, decompressed if need be. For a file of another known
/// kind they throw StorageError, which names the kind and what to do.
ByteStream open_records(std::unique_ptr<File> file);
ByteStream open_text(std::unique_ptr<File> file);

}  // namespace headrace
