#pragma once

namespace headrace::ocrtool {

/// From now on, SIGINT and SIGTERM only ask the process to stop. Another one that comes a second or
/// more later ends it at once.
void catch_stop_signals();

/// The signal that has asked it to stop, or 0.
int stop_signal();

/// Ends the process by that signal, so that a calling script stops too.
[[noreturn]] void obey_stop_signal(int signal);

}  // namespace headrace::ocrtool
