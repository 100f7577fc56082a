#pragma once

#include <cstdint>
#include <functional>
#include <headrace/sources.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/source_file.hpp"
#include "ops/engine/node.hpp"

namespace headrace {

/// The start of a row in a file.
struct FilePlace {
  std::int64_t row = 0;
  std::int64_t offset = 0;
};

struct FileRow {
  /// Valid until the reader's next call. Of a large row they may be empty, for read_large to read,
  /// or more than `size`, for check_large to trim.
  std::string_view bytes{};
  std::size_t size = 0;
  Origin origin{};
  FilePlace next{};  ///< Where a new reader would continue.
};

/// Reads the rows of one file in order.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// Returns false at the end. After a DataError it goes on with the next good row. It may leave a
  /// row of `large` bytes or more unfinished, for work that several threads can do at once.
  virtual bool next(FileRow& row, std::size_t large) = 0;
};

/// A source of string rows from files, which background readers read ahead.
struct FileSource {
  std::string name;
  std::string field;
  std::vector<SourceFile> files;
  FileOptions options;
  std::function<std::unique_ptr<FileReader>(const SourceFile&, std::unique_ptr<File>,
                                            FilePlace start)>
      open;
  std::function<void(const File&, const Origin&, std::size_t size, std::string& bytes)>
      read_large{};
  std::function<void(const Origin&, std::string& bytes)> check_large{};
  std::shared_ptr<const RandomAccess> random_access{};

  /// Where each row of a file starts, and then where the last one ends.
  std::function<std::vector<std::int64_t>(const SourceFile&)> find_rows{};
};

/// The rows of one file from a place on, and before an offset.
struct FilePart {
  std::size_t file = 0;
  FilePlace start{};
  std::optional<std::int64_t> end{};
};

Dataset read_file_parts(const std::shared_ptr<const FileSource>& source,
                        std::vector<FilePart> parts);

Dataset add_file_source(FileSource source);

}  // namespace headrace
