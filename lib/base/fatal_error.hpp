#pragma once

#include <headrace/error.hpp>

namespace headrace {

/// A failure that is never the fault of a row. It stays what it is when it passes through a step or
/// a user's function, and ignore_errors() never skips it.
class FatalError : public Error {
 public:
  using Error::Error;
};

}  // namespace headrace
