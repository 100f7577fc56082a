#include "lib/base/standard_error.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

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
  const char* kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): we set none.
  if (kind && std::string_view(kind) == "dumb") return 0;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

void show_transient_line(std::string_view line) {
  write_standard_error(std::string(line), !line.empty());
}

}  // namespace headrace::terminal
