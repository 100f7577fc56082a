#pragma once

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/tools/ocr/cli/workshop.hpp"
#include "tools/ocr/training/event.pb.h"

namespace headrace::ocrtool {

/// A workshop with records named "train" and "valid".
class TrainingShop : public Workshop {
 public:
  TrainingShop() {
    write_records("train", toy_examples(22, 1));
    write_records("valid", toy_examples(4, 2));
  }

  static std::string command(const std::string& flags, const char* directory = "m") {
    return fmt::format("train --train train --valid valid --json {} --model-dir {} {}", tiny_model,
                       directory, flags);
  }

  /// The result of a run that must succeed, and says these words.
  nlohmann::json train(const std::string& flags, const char* words = "",
                       const char* directory = "m") const {
    const Outcome outcome = run(command(flags, directory));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    CHECK(outcome.errors.c_str() == doctest::Contains(words));
    return nlohmann::json::parse(outcome.output);
  }

  std::string read(const std::string& name) const { return testing::read_file(*this / name); }

  /// The names that hold `part`, in order.
  std::vector<std::string> names(const char* part, const char* directory = "m") const {
    std::vector<std::string> found;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(*this / directory, absent)) {
      const std::string name = entry.path().filename();
      if (name.find(part) != std::string::npos) found.push_back(name);
    }
    std::ranges::sort(found);
    return found;
  }

  std::int64_t saved_step() const {
    const std::vector<std::string> saved = names(".ckpt");
    return saved.empty() || saved.back().starts_with('.') ? 0 : std::stoll(saved.back().substr(11));
  }

  /// "step tag" for each value in the event files, which must be whole.
  std::vector<std::string> events(const char* directory = "m") const {
    std::vector<std::string> found;
    for (const std::string& name : names("tfevents", directory)) {
      for (const Element& record : tfrecord(*this / fmt::format("{}/{}", directory, name))) {
        ocr::proto::Event event;
        REQUIRE(event.ParseFromString(record[0].item<std::string>()));
        for (const auto& value : event.summary().value()) {
          found.push_back(fmt::format("{} {}", event.step(), value.tag()));
        }
      }
    }
    return found;
  }
};

/// A command in the background.
class Background {
 public:
  Background(const Workshop& shop, const std::string& command) {
    std::string script = fmt::format("cd '{}'; PATH='{}':$PATH; exec {} >.background 2>&1",
                                     shop.path(), HEADRACE_TOOL_PATH, command);
    std::string shell = "sh";
    std::string flag = "-c";
    const std::array<char*, 4> words{shell.data(), flag.data(), script.data(), nullptr};
    REQUIRE(posix_spawnp(&id_, "sh", nullptr, nullptr, words.data(), environ) == 0);
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() { end_by(SIGKILL); }

  pid_t id() const { return id_; }

  /// Returns false if the process ends first.
  bool wait_until(const std::function<bool()>& condition) {
    while (is_running()) {
      if (condition()) return true;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return false;
  }

  /// Returns the exit status, or -1 if a signal ended it.
  int wait() {
    wait_until([] { return false; });
    return WIFEXITED(*status_) ? WEXITSTATUS(*status_) : -1;
  }

  /// Returns the signal that the process died of, or 0.
  int end_by(int signal) {
    if (is_running()) kill(id_, signal);
    wait();
    return WIFSIGNALED(*status_) ? WTERMSIG(*status_) : 0;
  }

 private:
  bool is_running() {
    if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
    return !status_;
  }

  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace headrace::ocrtool
