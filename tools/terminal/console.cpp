#include "terminal/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string>
#include <system_error>

#include "lib/base/text.hpp"

namespace headrace::terminal {
namespace {

constexpr std::string_view erase_to_line_end = "\x1b[K";

std::mutex standard_error_mutex;
bool transient_line_shown = false;

void write_standard_error(std::string text, bool transient) {
  const std::scoped_lock lock(standard_error_mutex);
  if (transient_line_shown) text = fmt::format("\r{}{}", erase_to_line_end, text);
  transient_line_shown = transient;
  std::fwrite(text.data(), 1, text.size(), stderr);
}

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

class DiscardedStandardError {
 public:
  DiscardedStandardError() {
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved_ >= 0) dup2(nowhere, STDERR_FILENO);
    close(nowhere);
  }
  DiscardedStandardError(const DiscardedStandardError&) = delete;
  DiscardedStandardError& operator=(const DiscardedStandardError&) = delete;
  ~DiscardedStandardError() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }

 private:
  int saved_ = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
};

}  // namespace

void print_line(std::string_view line) {
  if (!line.empty() && std::fwrite(line.data(), line.size(), 1, stdout) != 1) throw_output_lost();
  if (std::fputc('\n', stdout) == EOF) throw_output_lost();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_output_lost();
}

void print_note(std::string_view message) {
  std::string text;
  for (std::size_t start = 0; start <= message.size();) {
    const std::string_view line = message.substr(start, message.find('\n', start) - start);
    text += printable(line) + '\n';
    start += line.size() + 1;
  }
  write_standard_error(std::move(text), false);
}

void without_log(const std::function<void()>& action) {
  const std::scoped_lock lock(standard_error_mutex);
  const DiscardedStandardError discarded;
  action();
}

int terminal_width() {
  const char* kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): no tool sets any.
  if (kind && std::string_view(kind) == "dumb") return 0;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

void show_transient_line(std::string_view line) {
  write_standard_error(std::string(line), !line.empty());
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
