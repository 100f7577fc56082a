#pragma once

// Reading only a run of a source's rows, which may begin and end within files.

#include <memory>

#include "lib/io/file_sequence.hpp"
#include "ops/sources/files.hpp"

namespace headrace {

/// Counts the rows of all files. The source must have `find_rows`.
Runs measure_file_runs(const std::shared_ptr<const FileSource>& source);

/// The part is that `number` in `files`. `place` is one that an earlier reader of this part gave,
/// or else the start of the file.
std::unique_ptr<FileReader> open_part(const FileSource& source, const FilePart& part,
                                      FileSequence& files, std::size_t number, FilePlace place);

}  // namespace headrace
