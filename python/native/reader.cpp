#include "python/native/reader.hpp"

#include "lib/base/checks.hpp"
#include "lib/core/internals.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/engine/cursors.hpp"

namespace headrace::python {
namespace {

constexpr std::size_t most_elements_ahead = 64;
constexpr std::int64_t most_bytes_ahead = std::int64_t{1} << 20;

}  // namespace

void Reader::run(const Dataset& dataset, const IterateOptions& options) {
  std::exception_ptr failure;
  try {
    open(dataset, options);
    read_all();
  } catch (...) {
    failure = std::current_exception();
  }
  const Lock lock(mutex_);
  failure_ = std::move(failure);
  has_stopped_ = true;
  for_takers_.notify_all();
}

void Reader::open(const Dataset& dataset, const IterateOptions& options) {
  const Interruptible interruptible(stop_.get_token());
  Position start = pipeline_.emplace(dataset, options).position();
  const Lock lock(mutex_);
  position_ = std::move(start);
  is_open_ = true;
  for_takers_.notify_all();
}

void Reader::read_all() {
  const std::stop_callback on_stop(stop_.get_token(), [this] {
    pipeline_->run().coordinator.request_stop();
    const Lock lock(mutex_);
    for_thread_.notify_one();
    for_takers_.notify_all();
  });
  {
    Lock lock(mutex_);
    for_thread_.wait(lock, [this] { return is_awaited_ || stop_.stop_requested(); });
  }
  for (Element element; pipeline_->next(element);) {
    const std::int64_t bytes = Internals::bytes(element);
    hand_over({std::exchange(element, {}), pipeline_->position(), bytes});
  }
  end_ = pipeline_->position();
}

/// Returns when it is time to fetch another element.
void Reader::hand_over(Fetched fetched) {
  const bool may_read_ahead = Cursors::obstacle(fetched.after.cursor).empty();
  Lock lock(mutex_);
  bytes_ahead_ += fetched.bytes;
  ahead_.push_back(std::move(fetched));
  if (std::exchange(is_awaited_, false)) {
    lock.unlock();
    for_takers_.notify_all();
    lock.lock();
  }
  const bool has_room = ahead_.size() < most_elements_ahead && bytes_ahead_ < most_bytes_ahead;
  if (may_read_ahead && has_room) return;
  for_thread_.wait(lock, [&] {
    return is_awaited_ || (may_read_ahead && is_below_half()) || stop_.stop_requested();
  });
}

bool Reader::is_below_half() const {
  return ahead_.size() < most_elements_ahead / 2 && bytes_ahead_ < most_bytes_ahead / 2;
}

bool Reader::wait_until_open(std::chrono::milliseconds longest) {
  Lock lock(mutex_);
  for_takers_.wait_for(lock, longest, [this] { return is_open_ || has_stopped_; });
  if (!is_open_ && failure_) std::rethrow_exception(failure_);
  return is_open_;
}

Reader::Outcome Reader::take(Element& out) {
  const Lock lock(mutex_);
  if (stop_.stop_requested() && !has_told_end_) throw_cancelled();
  if (ahead_.empty() && has_stopped_) {
    has_told_end_ = true;
    if (failure_) std::rethrow_exception(failure_);
    position_ = end_;
    return Outcome::end;
  }
  if (ahead_.empty()) {
    is_awaited_ = true;
    for_thread_.notify_one();
    return Outcome::not_yet;
  }
  Fetched& first = ahead_.front();
  swap(out, first.element);
  std::swap(position_, first.after);
  bytes_ahead_ -= first.bytes;
  ahead_.pop_front();
  if (is_below_half() && Cursors::obstacle(position_.cursor).empty()) for_thread_.notify_one();
  return Outcome::element;
}

bool Reader::wait_for_element(std::chrono::milliseconds longest) {
  Lock lock(mutex_);
  return for_takers_.wait_for(
      lock, longest, [this] { return !is_awaited_ || has_stopped_ || stop_.stop_requested(); });
}

Position Reader::position() const {
  const Lock lock(mutex_);
  return position_;
}

std::string Reader::encode(const Position& position) {
  const Lock lock(encoding_);
  return pipeline_->encode(position);
}

bool Reader::wait_for_stop(std::chrono::milliseconds longest) {
  Lock lock(mutex_);
  return for_takers_.wait_for(lock, longest, [this] { return has_stopped_; });
}

}  // namespace headrace::python
