#pragma once

#include <vector>

#include "ops/sources/file_source.hpp"

namespace headrace {

/// A source of the records in these parts of TFRecord files, with random access.
Definition define_record_source(std::string_view op, std::vector<FilePart> parts,
                                const FileOptions& options);

/// Reads the record whose frame has this place and size. Throws RecordFault if it is damaged.
void read_record(const File& file, const Origin& origin, std::int64_t size, Row& row);

}  // namespace headrace
