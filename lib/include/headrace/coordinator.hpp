#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <headrace/export.hpp>
#include <memory>
#include <stop_token>
#include <string>

namespace headrace {

/// Owns a group of threads: their stop signal, their joining, and the first failure among them.
/// Any thread may call any method, but the group's own threads must not join or destroy it.
class HEADRACE_API Coordinator {
 public:
  Coordinator();
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  /// Requests a stop, and waits for every thread that join() has not given up on.
  ~Coordinator();

  /// Starts `body` on a new thread. If it throws, that is a request_stop() with the exception.
  void spawn(std::string name, std::function<void()> body);

  /// Asks all threads to end. A `failure` counts only if no stop was requested before, since later
  /// ones are usually its echoes.
  void request_stop(std::exception_ptr failure = nullptr);

  bool should_stop() const;

  /// For waits that a stop should interrupt, such as std::condition_variable_any's.
  std::stop_token stop_token() const;

  /// Waits until all threads have ended, then rethrows the failure if there was one. Once a stop is
  /// requested they have `grace` to end; then it gives up on them and, unless there is a failure to
  /// rethrow, throws an Error that names them. Those threads run on, so what they use must stay
  /// alive.
  void join(std::chrono::milliseconds grace = std::chrono::minutes(2));

 private:
  struct Group;
  std::shared_ptr<Group> group_;
};

}  // namespace headrace
