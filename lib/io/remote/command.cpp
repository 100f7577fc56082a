#include "lib/io/remote/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <headrace/error.hpp>
#include <system_error>
#include <thread>

namespace headrace::remote {
namespace {

constexpr off_t longest_output = 1'000'000;

/// Takes a program's output. A pipe would not end for as long as anything that the program started,
/// or that we forked meanwhile, held it open.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("headrace command", MFD_CLOEXEC)) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  bool is_overfull() const { return lseek(descriptor_, 0, SEEK_CUR) > longest_output; }

  std::string text() const {
    std::string text(longest_output, '\0');
    text.resize(std::max<ssize_t>(pread(descriptor_, text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  int descriptor_;
};

pid_t start_program(std::vector<std::string>& command, const MemoryFile& output) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t process = 0;
  int error = posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  if (error == 0) {
    error = posix_spawnp(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return process;
  if (error == ENOENT) throw Error(fmt::format("there is no `{}` command", command[0]));
  throw Error(
      fmt::format("`{}` cannot be run ({})", command[0], std::generic_category().message(error)));
}

}  // namespace

std::string output_of(std::vector<std::string> command, std::chrono::milliseconds longest) {
  const std::string name = fmt::format("`{}`", fmt::join(command, " "));
  const MemoryFile output;
  const pid_t process = start_program(command, output);
  const auto deadline = std::chrono::steady_clock::now() + longest;
  int status = 0;  // It stays so in a program that ignores SIGCHLD, and the output has to tell.
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (output.is_overfull() || std::chrono::steady_clock::now() > deadline) {
      kill(process, SIGKILL);
      waitpid(process, &status, 0);
      if (output.is_overfull()) break;
      throw Error(name + " gave no answer in time");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (output.is_overfull()) throw Error(name + " printed far too much");
  if (status != 0) throw Error(name + " failed (run it to see why)");
  return output.text();
}

}  // namespace headrace::remote
