#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace headrace::testing {

/// Forks, and tells whether the check held in the child. One that hangs is ended, and fails.
inline bool succeeds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Decorates a test that forks while threads run. The sanitizers' own locks do not survive that.
inline doctest::skip needs_threads_after_fork() {
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  return {true};
#endif
#endif
  return {false};
}

}  // namespace headrace::testing
