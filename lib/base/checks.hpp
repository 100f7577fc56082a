#pragma once

// How ops report failures.

#include <cstdint>
#include <headrace/error.hpp>
#include <string_view>

namespace headrace {

/// The largest count that an op takes. Sums and small multiples of such counts cannot overflow.
constexpr std::int64_t largest_count = std::int64_t{1} << 60;

/// Throws Error, naming the op and its argument, for a value outside [lowest, highest].
void check_argument(std::string_view op, std::string_view name, std::int64_t value,
                    std::int64_t lowest, std::int64_t highest = largest_count);

[[noreturn]] void throw_cancelled();

/// Runs a check for `op`, and adds its name to any Error. Such a failure is no single row's.
template <class Check>
decltype(auto) as_op(std::string_view op, Check check) {
  try {
    return check();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    if (!error.op().empty()) throw;
    throw Error(op, error.reason(), error.origin());
  }
}

/// One element is bad, whatever the number of records in it, as in a batch.
class ElementError : public DataError {
 public:
  using DataError::DataError;
};

/// In a catch block: throws a DataError with the current exception nested in it. Cancelling,
/// running out of memory and a file that cannot be read are no row's fault, and pass unchanged.
[[noreturn]] void blame_row(std::string_view op, const Origin& origin, std::int64_t records = 1);

/// Runs `op`'s work on one row, which may be a user's function, and blames the row if it throws.
template <class Work>
decltype(auto) for_row(std::string_view op, const Origin& origin, Work work) {
  try {
    return work();
  } catch (...) {
    blame_row(op, origin);
  }
}

}  // namespace headrace
