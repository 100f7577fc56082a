#pragma once

// A file's rows cross from its background reader in blocks: many rows' bytes in one string. The
// other core then streams through memory, where separate rows would each cost it several cache
// misses.

#include <functional>
#include <memory>
#include <string>

#include "ops/sources/files.hpp"

namespace headrace {

/// The blocks of one file. A large row has a block to itself, and may still be unread.
Dataset read_blocks(const std::string& op,
                    std::function<std::unique_ptr<FileReader>(FilePlace)> open);

/// Reads blocks ahead, and with them the large rows.
Dataset read_blocks_ahead(const Dataset& blocks, std::shared_ptr<const FileSource> source);

/// The rows in those blocks, as the string field `field`.
Dataset split_blocks(const Dataset& blocks, const std::string& field);

}  // namespace headrace
