#pragma once

#include <cstdint>
#include <functional>
#include <headrace/sources.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/engine/node.hpp"

namespace headrace {

/// The start of a row in a file.
struct FilePlace {
  std::int64_t row = 0;
  std::int64_t offset = 0;
};

/// Reads the rows of one file in order.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// The next row's bytes, valid until the next call, or nothing at the end. After a DataError it
  /// goes on with the next good row.
  virtual std::optional<std::string_view> next() = 0;

  /// Of the row that next() last returned.
  virtual Origin origin() const = 0;

  /// Where a new reader would continue after that row.
  virtual FilePlace next_place() const = 0;
};

/// A source of string rows from files, which background readers read ahead.
struct FileSource {
  std::string name;
  std::string field;
  std::vector<std::string> files;
  FileOptions options;
  std::function<std::unique_ptr<FileReader>(const std::string& path, FilePlace start)> open;
  std::shared_ptr<const RandomAccess> random_access{};
};

Dataset add_file_source(FileSource source);

}  // namespace headrace
