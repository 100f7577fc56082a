#include "terminal/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <string>
#include <system_error>

namespace headrace::terminal {
namespace {

[[noreturn]] void throw_output_lost() {
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

// If a standard stream is closed, the next file to be opened takes its number and gets its text.
// A read-only stand-in keeps the number taken, and writes to it still fail.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

void print_line(std::string_view line) {
  if (!line.empty() && std::fwrite(line.data(), line.size(), 1, stdout) != 1) throw_output_lost();
  if (std::fputc('\n', stdout) == EOF) throw_output_lost();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_output_lost();
}

int run_tool(std::string_view name, const std::function<int()>& body) {
  reserve_closed_streams();
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then fails a write, as a full disk does.
  const auto fail = [&](std::string_view reason, int status) {
    std::fflush(stdout);  // The results so far come before the error.
    print_note(fmt::format("{}: {}", name, reason));
    return status;
  };
  try {
    const int status = body();
    flush_output();
    return status;
  } catch (const UsageError& error) {
    return fail(error.what(), exit_usage);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", exit_failure);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_failure);
  }
}

std::string_view version() { return HEADRACE_TOOL_VERSION; }

}  // namespace headrace::terminal
