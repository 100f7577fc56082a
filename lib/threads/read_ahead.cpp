#include "lib/threads/read_ahead.hpp"

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <utility>

namespace headrace {
namespace {

double seconds_by(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

int count_producers(const ReadAheadOptions& options, const Executor& executor) {
  const int pool_and_consumer = executor.threads() + 1;
  return options.max_threads > 0 ? std::min(options.max_threads, pool_and_consumer)
                                 : pool_and_consumer;
}

void fill_job(Job& job, std::int64_t most) {
  job.size = 0;
  job.bytes = 0;
  job.has_work = false;
  job.is_last = false;
  job.failure = nullptr;
  try {
    job.fill(most);
  } catch (...) {
    job.failure = std::current_exception();
    job.is_last = true;
  }
}

/// Returns the CPU time that it took.
double work_on_job(Job& job) {
  const double start = seconds_by(CLOCK_THREAD_CPUTIME_ID);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
    job.size = 0;
    job.is_last = true;
  }
  return seconds_by(CLOCK_THREAD_CPUTIME_ID) - start;
}

}  // namespace

struct ReadAhead::Queued {
  std::unique_ptr<Job> job;
  std::int64_t items = 0;  // What it is allowed, and what it counts for in the totals.
  std::int64_t bytes = 0;
  bool is_ready = false;
};

/// Offered work may start after the stage has gone, so it holds only this.
struct ReadAhead::Gate {
  std::mutex mutex;
  std::condition_variable changed;
  ReadAhead* stage = nullptr;
  bool has_offer = false;
};

ReadAhead::ReadAhead(Executor& executor, ReadAheadOptions options)
    : executor_(executor),
      options_(std::move(options)),
      most_producers_(count_producers(options_, executor)),
      gate_(std::make_shared<Gate>()),
      depth_(options_.max_items.value_or(options_.jobs_a_producer * (most_producers_ + 1))),
      source_may_wait_(options_.source_may_wait) {
  gate_->stage = this;
}

ReadAhead::~ReadAhead() {
  options_.stop.request_stop();
  Lock lock(gate_->mutex);
  gate_->stage = nullptr;
  gate_->changed.wait(lock, [this] { return producers_ == 0; });
}

Job& ReadAhead::take() {
  Lock lock(gate_->mutex);
  prepare_to_take();
  while (!has_next()) {
    // Helping with a later job could mean waiting for an item that is not needed yet.
    if (can_produce() && (queue_.empty() || !source_may_wait_)) {
      produce(lock);
    } else {
      gate_->changed.wait(lock);
    }
  }
  return pop();
}

Job* ReadAhead::try_take() {
  const Lock lock(gate_->mutex);
  prepare_to_take();
  if (has_next()) return &pop();
  offer_work();
  return nullptr;
}

bool ReadAhead::wait_for_job(std::chrono::milliseconds longest) {
  Lock lock(gate_->mutex);
  return gate_->changed.wait_for(lock, longest, [this] { return has_next() || !is_asked_; });
}

void ReadAhead::start() {
  const Lock lock(gate_->mutex);
  offer_work();
}

void ReadAhead::give_back() {
  const Lock lock(gate_->mutex);
  recycle_current();
  offer_work();
}

void ReadAhead::recycle_current() {
  if (!current_) return;
  items_ahead_ -= current_->items - 1;
  if (current_->bytes > options_.max_bytes) spare_.clear();  // Only one will be in use at a time.
  spare_.push_back(std::move(current_));
}

void ReadAhead::prepare_to_take() {
  recycle_current();
  is_asked_ = true;
  if (options_.on_take) {
    const auto ready = std::ranges::count(queue_, true, &Queued::is_ready);
    options_.on_take(static_cast<double>(ready * (options_.max_items ? job_items_ : 1)) /
                     static_cast<double>(depth_));
  }
  if (!has_next() && std::exchange(was_full_, false) && options_.may_deepen) {
    // Producers were idle before, and now the consumer is: more depth would have helped both.
    depth_ = std::min<std::size_t>(2 * depth_, 4 * most_producers_ + 12);
  }
}

Job& ReadAhead::pop() {
  current_ = std::move(queue_.front());
  queue_.pop_front();
  is_asked_ = false;
  items_ahead_ -= 1;
  bytes_ahead_ -= current_->bytes;
  items_taken_ += current_->job->size;
  offer_work();
  return *current_->job;
}

bool ReadAhead::has_next() const { return !queue_.empty() && queue_.front()->is_ready; }

bool ReadAhead::can_produce() const {
  if (is_filling_ || has_ended_ || producers_ == most_producers_) return false;
  if (source_may_wait_ && options_.waits_to_be_asked) return is_asked_ && queue_.empty();
  if (queue_.empty()) return !current_ || current_->bytes <= options_.max_bytes;
  return queue_.size() < depth_ && items_ahead_ < options_.max_items.value_or(INT64_MAX) &&
         job_bytes_ <= options_.max_bytes - bytes_ahead_ &&
         (has_finished_a_job_ || !options_.is_fetching);
}

void ReadAhead::offer_work() {
  if (gate_->has_offer || !can_produce()) return;
  const bool is_half_full = 2 * queue_.size() > depth_ || bytes_ahead_ > options_.max_bytes / 2;
  if (options_.refills_in_bursts && is_half_full) return;
  executor_.offer([gate = gate_] {
    Lock lock(gate->mutex);
    gate->has_offer = false;
    // A producer never waits for room. It returns its thread, and the consumer offers again.
    while (gate->stage && gate->stage->can_produce()) gate->stage->produce(lock);
  });
  gate_->has_offer = true;
}

void ReadAhead::produce(Lock& lock) {
  const double start = seconds_by(CLOCK_MONOTONIC);
  Queued& queued = start_job();
  Job& job = *queued.job;
  lock.unlock();
  fill_job(job, queued.items);
  lock.lock();
  is_filling_ = false;
  has_ended_ = job.is_last;
  source_may_wait_ = job.source_may_wait;

  double cpu_seconds = 0;
  if (job.has_work) {
    job_bytes_ = std::max(job_bytes_, job.bytes);
    set_bytes(queued, job_bytes_);
    offer_work();
    gate_->changed.notify_all();
    lock.unlock();
    cpu_seconds = work_on_job(job);
    if (options_.on_work) options_.on_work(cpu_seconds);
    lock.lock();
  }
  finish_job(queued, options_.is_fetching ? cpu_seconds : seconds_by(CLOCK_MONOTONIC) - start);
  gate_->changed.notify_all();
}

ReadAhead::Queued& ReadAhead::start_job() {
  if (spare_.empty()) spare_.push_back(std::make_unique<Queued>(Queued{options_.make_job()}));
  Queued& queued = *queue_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();

  // Jobs grow no faster than they are taken, so that a look at the first items stays cheap.
  const std::int64_t room =
      std::min(options_.max_items.value_or(INT64_MAX) - items_ahead_, items_taken_ + 16);
  queued.items = source_may_wait_ ? 1 : std::clamp<std::int64_t>(room, 1, job_items_);
  queued.bytes = job_bytes_;
  queued.is_ready = false;
  items_ahead_ += queued.items;
  bytes_ahead_ += queued.bytes;
  is_filling_ = true;
  ++producers_;
  return queued;
}

void ReadAhead::set_bytes(Queued& queued, std::int64_t bytes) {
  bytes_ahead_ += bytes - std::exchange(queued.bytes, bytes);
}

void ReadAhead::finish_job(Queued& queued, double seconds) {
  const Job& job = *queued.job;
  queued.is_ready = true;
  --producers_;
  has_finished_a_job_ = true;
  set_bytes(queued, job.bytes);
  was_full_ |= queue_.size() >= depth_ && has_next() && producers_ == 0;

  // A bound on growth limits the harm when items turn slow or large.
  const auto byte_limit = static_cast<double>(std::min(options_.job_bytes, options_.max_bytes / 4));
  const double growth =
      std::min({options_.is_fetching ? 16.0 : 2.0, options_.job_seconds / (seconds + 1e-9),
                byte_limit / static_cast<double>(job.bytes + 1)});
  const std::int64_t most =
      std::min(options_.job_items, (options_.max_items.value_or(INT32_MAX) + 3) / 4);
  job_items_ = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(growth * static_cast<double>(job.size)), 1, most);
  const std::int64_t item_bytes = job.bytes / std::max<std::int64_t>(job.size, 1);
  job_bytes_ =
      item_bytes * std::min(std::max(job_items_, options_.fewest_job_items), 16 * job.size + 1);
}

}  // namespace headrace
