#pragma once

namespace headrace::ocrtool {

/// From now on, SIGINT and SIGTERM only ask the process to stop. Another one that comes a second or
/// more later ends it at once.
void catch_stop_signals();

bool stop_requested();

/// Ends the process by the signal that asked it to stop, so that a calling script stops too.
[[noreturn]] void obey_stop_signal();

}  // namespace headrace::ocrtool
