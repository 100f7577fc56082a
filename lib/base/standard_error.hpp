#pragma once

// Notes and a line of progress, which share standard error.

#include <functional>
#include <string_view>

namespace headrace::terminal {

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

}  // namespace headrace::terminal
