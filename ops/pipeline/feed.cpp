#include "ops/pipeline/feed.hpp"

#include "lib/base/checks.hpp"

namespace headrace {
namespace {

constexpr std::int64_t most_elements_ahead = 64;
constexpr std::int64_t most_bytes_ahead = std::int64_t{2} << 20;

}  // namespace

/// One element, which is handed over at once since the next may take long. It has the pipeline's
/// place only if that is newly marked, as a cursor can be long.
class Feed::Fetched final : public Job {
 public:
  explicit Fetched(Driver& driver) : driver_(driver) {}

  void fill(std::int64_t /*most*/) override {
    is_last = !driver_.next(element_);
    if (is_last) return;
    size = 1;
    bytes = Internals::bytes(element_);
    const Bookmark& latest = driver_.latest_mark();
    has_cursor_ = latest.rows == 0;
    if (has_cursor_) cursor_ = latest.cursor;
    source_may_wait = !driver_.run().unreplayable_op().empty();
  }

  void take(Element& out, Bookmark& place) {
    swap(out, element_);
    place.rows = has_cursor_ ? 0 : place.rows + 1;
    if (has_cursor_) std::swap(place.cursor, cursor_);
  }

 private:
  Driver& driver_;
  Element element_;
  Cursor cursor_;
  bool has_cursor_ = false;
};

Feed::Feed(const Dataset& dataset, const IterateOptions& options)
    : driver_(dataset, options), mark_(driver_.mark()) {
  ahead_.emplace(executor_,
                 ReadAheadOptions{.make_job = [this] { return std::make_unique<Fetched>(driver_); },
                                  .max_bytes = most_bytes_ahead,
                                  .max_items = most_elements_ahead,
                                  .job_items = 1,
                                  .refills_in_bursts = true,
                                  .source_may_wait = !driver_.run().unreplayable_op().empty(),
                                  .waits_to_be_asked = true});
}

Feed::~Feed() {
  cancel();
  ahead_.reset();
  own_thread_.join(std::chrono::milliseconds::max());
}

Feed::Outcome Feed::take(Element& out) {
  const std::lock_guard lock(mutex_);
  if (last_ == nullptr) {
    if (is_cancelled_) throw_cancelled();
    auto* fetched = static_cast<Fetched*>(ahead_->try_take());
    if (fetched == nullptr) return Outcome::not_yet;
    if (!fetched->is_last) {
      fetched->take(out, mark_);
      ahead_->give_back();
      return Outcome::element;
    }
    last_ = fetched;
    own_thread_.request_stop();
  }
  if (last_->failure) std::rethrow_exception(last_->failure);
  return Outcome::end;
}

bool Feed::wait_for_element(std::chrono::milliseconds longest) {
  return ahead_->wait_for_job(longest) || is_cancelled_;
}

Bookmark Feed::mark() const {
  const std::lock_guard lock(mutex_);
  return mark_;
}

std::string Feed::encode(const Bookmark& place) {
  const std::lock_guard lock(encoding_);
  return driver_.encode(place);
}

void Feed::cancel() {
  is_cancelled_ = true;
  driver_.run().coordinator.request_stop();
  own_thread_.request_stop();
}

}  // namespace headrace
