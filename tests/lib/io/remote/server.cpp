#include "tests/lib/io/remote/server.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "lib/io/remote/download.hpp"

namespace headrace::testing {
namespace {

void clear_inherited_settings() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) {
    if (name.starts_with("AWS_") || name.starts_with("GOOGLE_") || name.starts_with("SSL_") ||
        name.ends_with("_proxy") || name.ends_with("_PROXY")) {
      set_variable(name.c_str());
    }
  }
}

/// Returns the end of a socket that is its standard input and output. It ends when that closes.
std::FILE* start_script() {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string python = PYTHON;
  std::string script = SERVER_SCRIPT;
  const std::array<char*, 3> arguments{python.data(), script.data(), nullptr};
  pid_t process = 0;
  REQUIRE(posix_spawn(&process, PYTHON, &actions, nullptr, arguments.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return fdopen(ends[0], "r");
}

std::string tell_script(const std::string& line) {
  static std::FILE* const channel = start_script();
  dprintf(fileno(channel), "%s\n", line.c_str());
  std::array<char, 4096> answer{};
  if (!std::fgets(answer.data(), answer.size(), channel)) throw Error("server.py has ended.");
  return {answer.data(), std::string_view(answer.data()).find('\n')};
}

}  // namespace

Server::Server() {
  clear_inherited_settings();
  port_ = tell_script(path());
  set_variable("AWS_ENDPOINT_URL", "http://127.0.0.1:" + port_);
  set_variable("STORAGE_EMULATOR_HOST", "127.0.0.1:" + port_);
  set_variable("AWS_ACCESS_KEY_ID", "loopback-key-id");
  set_variable("AWS_SECRET_ACCESS_KEY", "loopback/secret+key");
  set_variable("AWS_REGION", "eu-west-9");
  remote::set_patience(hasty());
  // This is never undone, since a renewal may outlast its test. The script has the usual PATH.
  set_variable("PATH", commands_.path());
  write_file(commands_ / "calls", "");
}

Server::~Server() { CHECK_NOTHROW(tell_script("end")); }

void Server::install(const std::string& command, const std::string& script) const {
  write_file(commands_ / command, fmt::format(R"(#!/bin/sh
    echo {0} "$@" >>'{1}'
    n=0
    while read -r line; do n=$((n + 1)); done <'{1}'
    {2}
  )",
                                              command, commands_ / "calls", script));
  std::filesystem::permissions(commands_ / command, std::filesystem::perms::owner_all);
}

std::string Server::tell(const std::string& command) const { return tell_script(command); }

void Server::wait_for(const std::string& count,
                      const std::function<bool(std::int64_t)>& condition) const {
  while (!condition(std::stoll(tell("count " + count)))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Payloads Server::write_shards(const std::string& name, int files, int records, int largest) const {
  std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
  Random random(files);
  Payloads all;
  for (int file = 0; file < files; ++file) {
    Payloads payloads;
    while (std::ssize(payloads) < records) {
      payloads.push_back(fmt::format("{} of {}", payloads.size(), file));
      payloads.back().append(random.bits() % largest, static_cast<char>(random.bits()));
    }
    write_records(*this / fmt::format("{}-{:05}-of-{:05}.tfrecord", name, file, files), payloads,
                  {.overwrite = true, .index = true});
    all.insert(all.end(), payloads.begin(), payloads.end());
  }
  return all;
}

std::string Server::http(const std::string& name) const {
  return fmt::format("http://127.0.0.1:{}/data/{}", port_, name);
}

// NOLINTBEGIN(concurrency-mt-unsafe): no request is under way.
void set_variable(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

remote::Patience hasty() {
  using std::chrono::milliseconds;
  return {.first_pause = milliseconds(1), .longest_pause = milliseconds(2)};
}

void check_has_no_secret(const std::string& text) {
  for (const char* secret : {"127.0.0.1", "loopback", "eu-west-9", "s3cret"}) {
    CHECK_MESSAGE(text.find(secret) == std::string::npos, text);
  }
}

void check_same_as_local(const Server& server, const std::string& pattern,
                         const std::function<Dataset(const std::string&)>& pipeline,
                         const std::string& bucket) {
  CAPTURE(pattern);
  const Dataset local = pipeline(server / pattern);
  const Dataset remote = pipeline(bucket + pattern);
  const Rows expected = read_rows(local);
  REQUIRE(expected.size() >= 3);

  // Each takes over from the other, at a third and at two thirds.
  Rows rows;
  std::optional<std::string> position;
  for (const Dataset& dataset : {remote, local, remote}) {
    Pipeline run = dataset.iterate({.seed = 7, .threads = 2, .resume = position});
    for (Element& row : read_rows(run, expected.size() / 3 + 1)) rows.push_back(std::move(row));
    position = run.save();
    check_has_no_secret(*position);
  }
  CHECK(bool{rows == expected});
}

}  // namespace headrace::testing
