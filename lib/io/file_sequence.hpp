#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "lib/io/source_file.hpp"

namespace headrace {

/// The bytes of a file that its reader expects to need.
struct FileExtent {
  SourceFile file;
  std::int64_t begin = 0;
  std::int64_t end = INT64_MAX;
};

struct FileSequenceOptions {
  std::int64_t open_at_once = 1;
  std::int64_t read_ahead_bytes = std::int64_t{64} << 20;  ///< For all the files together.
};

/// Files that will be opened in turn, and each read forwards. The kernel reads ahead in a local
/// file. This does it for URLs, also into the files that come next. Any thread may call it.
class FileSequence {
 public:
  virtual ~FileSequence() = default;

  /// For one thread at a time to read from `offset` on. The file may outlast the sequence.
  virtual std::unique_ptr<File> open(std::size_t number, std::int64_t offset) = 0;
};

std::shared_ptr<FileSequence> make_file_sequence(std::vector<FileExtent> extents,
                                                 const FileSequenceOptions& options = {});

/// The same for one file. All that are open at a time share the default memory.
std::unique_ptr<File> open_to_read_forwards(const SourceFile& file, std::int64_t offset = 0);

}  // namespace headrace
