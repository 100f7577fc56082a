#pragma once

// The promises that every op makes, as checks. Every op's test calls one of these.

#include <doctest/doctest.h>

#include <cstdint>
#include <functional>
#include <headrace/headrace.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace headrace::testing {

using Rows = std::vector<Element>;
using Integers = std::vector<std::int64_t>;

struct HarnessOptions {
  std::uint64_t seed = 7;
  std::size_t max_rows = 1000;  ///< Stop here, as an endless dataset needs.

  /// Whether the op gives the same rows when its input throws one extra error that is then ignored.
  /// One that counts bad rows too does not: zip, and those that draw for each row.
  bool ignores_extra_errors = true;
};

/// Returns the dataset's rows, having checked that
/// - they are the same on 1, 2 and 8 threads and without rewrites, and fit the schema and the
///   cardinality;
/// - a position saved after any row resumes to the same rest, on another number of threads, and
///   with rewrites if it was saved without, or the reverse;
/// - a pipeline can be destroyed after any row; and
/// - an error injected halfway arrives there, in order, through read-ahead.
Rows check_dataset(const Dataset& dataset, const HarnessOptions& options = {});

/// The same for `op(input)`. It also injects an error at several places in the input, which must
/// come out after the same good rows on any number of threads, and cost no row if it is ignored.
Rows check_op(const Dataset& input, const std::function<Dataset(const Dataset&)>& op,
              const HarnessOptions& options = {});

/// All rows, but no more than `max_rows`.
Rows read_rows(Pipeline& run, std::size_t max_rows = SIZE_MAX);
Rows read_rows(const Dataset& dataset, std::uint64_t seed = 7);

/// The values of one int64 field, from all rows in turn.
Integers integers(const Rows& rows, std::string_view field = "0");

/// Throws a DataError that says "injected" before row `number`, and then goes on with that row.
Dataset failing_before(const Dataset& input, std::int64_t number);

/// Fails, as a user's function would, for the rows whose int64 `field` is one of `values`.
Dataset failing_on(const Dataset& input, Integers values, std::string field = "0");

/// The position after so many rows, with the seed 7.
std::string position_after(const Dataset& dataset, std::size_t rows);

/// The message with which resuming is refused.
std::string refusal(const Dataset& dataset, const std::string& position);

/// Skips any number of errors in silence.
Dataset ignoring_errors(const Dataset& input);

/// The message of the Error that `action` throws, or that reading the dataset does. If there is
/// none, the test fails.
std::string error_of(const std::function<void()>& action);
std::string error_of(const Dataset& dataset);

template <class Printable>
std::string printed(const Printable& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace headrace::testing

/// Checks that a text has a part, and shows both if it has not.
#define CHECK_CONTAINS(text, part)                                                   \
  do {                                                                               \
    const std::string& whole_text = (text);                                          \
    CHECK_MESSAGE(whole_text.find(part) != std::string::npos, whole_text, " lacks ", \
                  std::string(part));                                                \
  } while (false)
