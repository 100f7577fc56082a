#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <headrace/coordinator.hpp>
#include <headrace/error.hpp>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "lib/base/text.hpp"

namespace headrace {

// Each thread shares ownership of this, so that one that was given up on can still finish.
struct Coordinator::Group {
  struct Member {
    std::string name;
    std::thread thread{};
    bool running = true;
  };

  void request_stop(std::exception_ptr cause) {
    {
      const std::lock_guard lock(mutex);
      if (stopping) return;
      stopping = true;
      failure = std::move(cause);
    }
    changed.notify_all();
    stop.request_stop();  // Unlocked, because it runs other people's callbacks.
  }

  void run(Member& member, std::function<void()> body) {
    pthread_setname_np(pthread_self(), member.name.substr(0, 15).c_str());
    try {
      // What it captured goes before join() returns, and during the unwinding if it throws.
      std::exchange(body, nullptr)();
    } catch (...) {
      request_stop(std::current_exception());
    }
    const std::lock_guard lock(mutex);
    member.running = false;
    changed.notify_all();
  }

  /// True too if the only threads left are those given up on.
  bool all_ended() const {
    return std::ranges::none_of(
        members, [](const Member& member) { return member.running && member.thread.joinable(); });
  }

  /// Joins the threads that have ended, gives up on the others, and returns those others' names.
  std::vector<std::string> collect() {
    std::vector<std::string> stuck;
    for (Member& member : members) {
      if (member.running) stuck.push_back(member.name);
      if (!member.thread.joinable()) continue;
      member.running ? member.thread.detach() : member.thread.join();
    }
    members.remove_if([](const Member& member) { return !member.running; });
    return stuck;
  }

  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Member> members;
  bool stopping = false;
  std::exception_ptr failure;
};

Coordinator::Coordinator() : group_(std::make_shared<Group>()) {}

Coordinator::~Coordinator() {
  request_stop();
  std::unique_lock lock(group_->mutex);
  group_->changed.wait(lock, [this] { return group_->all_ended(); });
  group_->collect();
}

void Coordinator::spawn(std::string name, std::function<void()> body) {
  std::list<Group::Member> added;
  Group::Member& member = added.emplace_back(Group::Member{std::move(name)});
  const std::lock_guard lock(group_->mutex);
  member.thread = std::thread(&Group::run, group_, std::ref(member), std::move(body));
  group_->members.splice(group_->members.end(), added);
}

void Coordinator::request_stop(std::exception_ptr failure) {
  group_->request_stop(std::move(failure));
}

bool Coordinator::should_stop() const { return group_->stop.stop_requested(); }

std::stop_token Coordinator::stop_token() const { return group_->stop.get_token(); }

void Coordinator::join(std::chrono::milliseconds grace) {
  constexpr std::chrono::milliseconds longest = std::chrono::years(100);  // More would overflow.
  std::unique_lock lock(group_->mutex);
  group_->changed.wait(lock, [this] { return group_->stopping || group_->all_ended(); });
  group_->changed.wait_for(lock, std::min(grace, longest), [this] { return group_->all_ended(); });
  const std::vector<std::string> stuck = group_->collect();
  if (group_->failure) std::rethrow_exception(group_->failure);
  if (!stuck.empty()) {
    throw Error("Coordinator", fmt::format("still running {} ms after the stop: {}.",
                                           with_commas(grace.count()), quoted_list(stuck)));
  }
}

}  // namespace headrace
