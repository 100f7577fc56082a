#pragma once

// A tool's standard streams and exit status.

#include <functional>
#include <stdexcept>
#include <string_view>

#include "lib/base/progress.hpp"        // IWYU pragma: export
#include "lib/base/standard_error.hpp"  // IWYU pragma: export

namespace headrace::terminal {

constexpr int exit_done = 0;
constexpr int exit_failure = 1;  ///< Bad data, or anything else that went wrong.
constexpr int exit_usage = 2;

/// A command line that parses but makes no sense, such as two flags that conflict.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes a result and a newline to standard output, buffered. Throws if it is closed or full. The
/// caller escapes users' text in it, with printable().
void print_line(std::string_view line = {});

/// Sends what print_line() has buffered, for results that come slowly.
void flush_output();

/// Runs the whole of a tool and returns its exit status: `body`'s own, exit_usage for a UsageError,
/// or exit_failure for another exception or for output that was lost. Errors print as "name: what".
int run_tool(std::string_view name, const std::function<int()>& body);

/// The release, as in "1.2.0".
std::string_view version();

}  // namespace headrace::terminal
