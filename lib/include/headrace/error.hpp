#pragma once

#include <cstdint>
#include <headrace/export.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace headrace {

/// Where a row was read. Parts that do not apply are empty or -1.
struct Origin {
  std::string_view file{};
  std::int64_t record = -1;  ///< Counted from 0 within the file.
  std::int64_t offset = -1;  ///< Of the record's first byte, after any decompression.

  /// A hash that tells the row from others in every epoch, where the parts above do not. Else 0.
  std::uint64_t identity = 0;
};

/// Every failure of the library. what() reads "op: file: record N at byte B: reason", without the
/// parts that do not apply. An exception from a user's function is nested in it, for
/// std::rethrow_if_nested.
class HEADRACE_API Error : public std::runtime_error {
 public:
  explicit Error(std::string_view reason);
  Error(std::string_view op, std::string_view reason, const Origin& origin = {});

  const std::string& op() const;
  const std::string& reason() const;
  Origin origin() const;  ///< Its file name lasts as long as this error.

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// What going on after a DataError costs.
struct Loss {
  std::int64_t records = 1;
  /// False if that is an estimate, as when damage has wiped out the records' boundaries.
  bool is_exact = true;
};

/// One row or one place in a file is bad, and the rows after it may be good.
/// Dataset::ignore_errors() skips these alone.
class HEADRACE_API DataError : public Error {
 public:
  using Error::Error;
  DataError(std::string_view op, std::string_view reason, const Origin& origin, const Loss& loss)
      : Error(op, reason, origin), loss_(loss) {}

  const Loss& loss() const { return loss_; }

 private:
  Loss loss_;
};

/// A pipeline was cancelled, or a coordinator stopped, while this call needed it.
class HEADRACE_API Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace headrace
