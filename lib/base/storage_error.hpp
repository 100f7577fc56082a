#pragma once

#include <headrace/error.hpp>
#include <string_view>

namespace headrace {

/// A file cannot be found, opened or read, has changed, or is of the wrong kind. That is never the
/// fault of a row, so it stays what it is when it passes through a user's function, and
/// ignore_errors() never skips it.
class StorageError : public Error {
 public:
  StorageError(std::string_view path, std::string_view reason)
      : Error("storage", reason, {.file = path}) {}
};

}  // namespace headrace
