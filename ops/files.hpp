#pragma once

#include <functional>
#include <headrace/sources.hpp>
#include <memory>
#include <string>
#include <vector>

#include "ops/engine/node.hpp"

namespace headrace {

/// A source of string rows from files, which background readers read ahead.
struct FileSource {
  std::string name;
  std::string field;
  std::vector<std::string> files;
  FileOptions options;

  /// Opens one file. The iterator gives its rows the field `field`.
  std::function<std::unique_ptr<Iterator>(const std::string& path, CursorReader& from)> open;

  std::shared_ptr<const RandomAccess> random_access{};
};

Dataset add_file_source(FileSource source);

}  // namespace headrace
