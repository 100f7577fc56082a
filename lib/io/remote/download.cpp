#include "lib/io/remote/download.hpp"

#include <openssl/crypto.h>
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "lib/base/checks.hpp"
#include "lib/base/storage_error.hpp"
#include "lib/io/remote/transfer.hpp"
#include "lib/threads/forks.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace::remote {

struct Download::Job {
  Job(Request request, const Patience& patience) : transfer(std::move(request), patience) {}

  void finish() {
    const std::lock_guard lock(mutex);
    is_done = true;
    finished.notify_all();
  }

  void fail(std::string reason) {
    transfer.reply().failure = std::move(reason);
    finish();
  }

  Transfer transfer;  // The client's thread has it until it is done.
  Clock::time_point due{};
  const int process = fork_depth();
  std::atomic<bool> is_abandoned = false;
  std::atomic<bool> is_done = false;
  std::mutex mutex;
  std::condition_variable_any finished;
};

namespace {

using namespace std::chrono_literals;
using Jobs = std::list<std::shared_ptr<Download::Job>>;

constexpr std::size_t most_connections = 128;
constexpr auto longest_idleness = 20s;  // About as long as S3 keeps an idle connection.

/// The jobs that one multi handle runs. One thread at a time may call it, but for wake().
class Switchboard {
 public:
  Switchboard() : multi_(curl_multi_init(), curl_multi_cleanup) {
    if (!multi_) throw std::bad_alloc();
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{most_connections});
  }
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;

  ~Switchboard() {
    while (!running_.empty()) end_attempt(running_.begin()->first, CURLE_ABORTED_BY_CALLBACK);
    for (const auto& job : waiting_) job->fail("the process is ending.");
  }

  void add(Jobs& jobs) { waiting_.splice(waiting_.end(), jobs); }
  void wake() { curl_multi_wakeup(multi_.get()); }

  bool is_idle_for(Clock::duration time) const {
    return running_.empty() && waiting_.empty() && Clock::now() - last_busy_ >= time;
  }

  /// Does what can be done, and then sleeps until there may be more.
  void turn() {
    if (!running_.empty() || !waiting_.empty()) last_busy_ = Clock::now();
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      end_attempt(message->easy_handle, message->data.result);
    }
    end_hopeless_attempts();
    begin_due_attempts();
    const int milliseconds = !waiting_.empty() ? 5 : !running_.empty() ? 50 : 1000;
    curl_multi_poll(multi_.get(), nullptr, 0, milliseconds, nullptr);
  }

 private:
  void end_attempt(CURL* handle, CURLcode result) {
    const std::shared_ptr<Download::Job> job = std::move(running_.extract(handle).mapped());
    curl_multi_remove_handle(multi_.get(), handle);
    if (const std::optional<Clock::duration> pause = job->transfer.end_attempt(result, limits_)) {
      job->due = Clock::now() + *pause;
      waiting_.push_front(job);  // It is needed sooner than those that came after it.
    } else {
      job->finish();
    }
  }

  void end_hopeless_attempts() {
    const Clock::time_point now = Clock::now();
    for (auto next = running_.begin(); next != running_.end();) {
      const auto& [handle, job] = *next++;
      if (job->is_abandoned || job->transfer.has_stalled(now)) {
        end_attempt(handle, CURLE_OPERATION_TIMEDOUT);
      }
    }
  }

  void begin_due_attempts() {
    const Clock::time_point now = Clock::now();
    waiting_.remove_if([&](const std::shared_ptr<Download::Job>& job) {
      if (job->is_abandoned) return true;
      if (job->due > now || running_.size() == most_connections) return false;
      if (!job->transfer.prepare_attempt(limits_, now)) return false;
      if (CURL* handle = job->transfer.begin_attempt()) {
        curl_multi_add_handle(multi_.get(), handle);  // If that fails, the attempt stalls.
        running_[handle] = job;
      } else {
        job->finish();
      }
      return true;
    });
  }

  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
  RateLimits limits_;
  Jobs waiting_;
  std::map<CURL*, std::shared_ptr<Download::Job>> running_;
  Clock::time_point last_busy_ = Clock::now();
};

/// The process's switchboard, and the thread that turns it.
class Client {
 public:
  /// Never destroyed, because a pipeline in a static variable may still run while others go.
  static Client& instance() {
    static Client& client = *new Client;
    return client;
  }

  std::shared_ptr<Download::Job> start(Request request) {
    const std::lock_guard control(control_);
    const std::lock_guard lock(mutex_);
    if (has_exited_) throw StorageError(request.address.path, "the process is ending.");
    if (!std::exchange(has_libraries_, true)) start_libraries();
    if (!board_) board_ = std::make_unique<Switchboard>();
    if (!is_running_) start_thread();
    board_->wake();
    return new_jobs_.emplace_back(std::make_shared<Download::Job>(std::move(request), patience_));
  }

  void set_patience(const Patience& patience) {
    const std::lock_guard lock(mutex_);
    patience_ = patience;
  }

 private:
  Client() {
    // The thread must not be inside libcurl or TLS at a fork.
    pthread_atfork([] { instance().before_fork(); }, [] { instance().after_fork_in_parent(); },
                   [] { instance().after_fork_in_child(); });
  }

  static void start_libraries() {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    OPENSSL_init_crypto(0, nullptr);
    // This comes before their own cleaning up, during which the thread must not be inside them.
    std::atexit([] { instance().at_exit(); });
  }

  void start_thread() {
    if (thread_.joinable()) thread_.join();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    is_running_ = true;
  }

  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "headrace curl");
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    while (take_new_jobs(stop)) board_->turn();
  }

  /// Returns false when the thread is to end.
  bool take_new_jobs(const std::stop_token& stop) {
    const std::lock_guard lock(mutex_);
    if (new_jobs_.empty() && board_->is_idle_for(longest_idleness)) board_.reset();
    if (board_) board_->add(new_jobs_);
    is_running_ = board_ && !stop.stop_requested();
    return is_running_;
  }

  /// The transfers stay where they are.
  void halt_thread() {
    thread_.request_stop();
    if (const std::lock_guard lock(mutex_); board_) board_->wake();
    if (thread_.joinable()) thread_.join();
  }

  void before_fork() {
    control_.lock();
    halt_thread();
  }

  void after_fork_in_parent() {
    if (const std::lock_guard lock(mutex_); board_ && !board_->is_idle_for(0s)) start_thread();
    control_.unlock();
  }

  void after_fork_in_child() {
    // To close the connections would end the parent's TLS sessions too.
    if (board_) boards_of_ancestors_.push_back(std::move(board_));
    control_.unlock();
  }

  void at_exit() {
    const std::lock_guard lock(control_);
    halt_thread();
    board_.reset();
    has_exited_ = true;
  }

  std::mutex control_;  // Over starting and ending the thread. It comes before the other.
  std::jthread thread_;
  bool has_libraries_ = false;
  bool has_exited_ = false;
  std::list<std::unique_ptr<Switchboard>> boards_of_ancestors_;

  std::mutex mutex_;
  std::unique_ptr<Switchboard> board_;
  bool is_running_ = false;
  Jobs new_jobs_;
  Patience patience_;
};

// If it were made on first use, a fork just then would leave the child waiting for that to end.
[[maybe_unused]] const Client& client_from_the_start = Client::instance();

}  // namespace

Download::Download(Request request) : job_(Client::instance().start(std::move(request))) {}

Download::~Download() { job_->is_abandoned = true; }

const Reply& Download::wait() const {
  if (job_->is_done) return job_->transfer.reply();
  if (job_->process != fork_depth()) {
    throw StorageError(job_->transfer.request().address.path,
                       "a pipeline cannot go on across a fork. Iterate anew in the child.");
  }
  std::unique_lock lock(job_->mutex);
  if (!job_->finished.wait(lock, Interruptible::token(), [this] { return job_->is_done.load(); })) {
    throw_cancelled();
  }
  return job_->transfer.reply();
}

const std::string& Download::body() const {
  const Reply& reply = wait();
  if (reply.failure.empty()) return reply.body;
  if (!reply.region.empty()) throw WrongRegion(job_->transfer.request().address.path, reply);
  throw StorageError(job_->transfer.request().address.path, reply.failure);
}

bool Download::is_lost() const {
  return job_->is_done ? !job_->transfer.reply().failure.empty() : job_->process != fork_depth();
}

void set_patience(const Patience& patience) { Client::instance().set_patience(patience); }

}  // namespace headrace::remote
