#pragma once

// A tool's standard streams and exit status.

#include <functional>
#include <stdexcept>
#include <string_view>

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

/// Writes a message and a newline to standard error, in place of any progress bar, which returns at
/// its next update. Control characters other than newlines are escaped. Any thread may call it.
void print_note(std::string_view message);

/// Calls `action`, and discards what it writes to standard error: for a library whose log cannot be
/// turned off. Other threads' notes wait meanwhile.
void without_log(const std::function<void()>& action);

/// Columns of the terminal on standard error, or 0 if it is not one that can redraw a line.
int terminal_width();

/// Replaces the unfinished last line of standard error. An empty one erases it.
void show_transient_line(std::string_view line);

/// Runs the whole of a tool and returns its exit status: `body`'s own, exit_usage for a UsageError,
/// or exit_failure for another exception or for output that was lost. Errors print as "name: what".
int run_tool(std::string_view name, const std::function<int()>& body);

/// The release, as in "1.2.0".
std::string_view version();

}  // namespace headrace::terminal
