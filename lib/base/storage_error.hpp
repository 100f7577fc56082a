#pragma once

#include <string_view>

#include "lib/base/fatal_error.hpp"

namespace headrace {

/// A file cannot be found, opened or read, has changed, or is of the wrong kind.
class StorageError : public FatalError {
 public:
  StorageError(std::string_view path, std::string_view reason)
      : FatalError("storage", reason, {.file = path}) {}
};

}  // namespace headrace
