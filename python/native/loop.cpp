#include "python/native/loop.hpp"

#include <unordered_set>
#include <vector>

#include "python/native/arrays.hpp"

namespace headrace::python {
namespace {

/// How long a function that is under way may hold up a dropped pipeline, or the exit.
constexpr std::chrono::seconds patience{1};

/// The GIL guards it. It is never destroyed, since daemon threads may outlive static objects.
std::unordered_set<Loop*>& all_loops() {
  static auto& loops = *new std::unordered_set<Loop*>;
  return loops;
}

}  // namespace

Loop::Loop(const Dataset& dataset, const IterateOptions& options) {
  const auto destroyed = std::make_shared<std::promise<void>>();
  is_destroyed_ = destroyed->get_future();
  const auto destroy = [destroyed](Feed* feed) {
    spawn([destroyed, feed] {
      delete feed;
      destroyed->set_value();
    });
  };
  feed_ = run_interruptibly<std::shared_ptr<Feed>>([dataset, options, destroy] {
    return std::shared_ptr<Feed>(new Feed(dataset, options), destroy);
  });
  all_loops().insert(this);
}

Loop::~Loop() {
  all_loops().erase(this);
  if (process_.is_inherited()) {
    // Its threads are not in this process, and they may have held any of its locks.
    static auto& inherited = *new std::vector<std::shared_ptr<Feed>>;
    inherited.push_back(std::move(feed_));
    return;
  }
  const py::error_scope keep_the_exception;
  const WithoutGil released;
  feed_->cancel();
  if (is_exiting()) {
    [[maybe_unused]] const auto* left_alone = new std::shared_ptr(std::move(feed_));
    return;
  }
  feed_.reset();
  is_destroyed_.wait_for(patience);
}

Feed& Loop::feed() const {
  if (process_.is_inherited()) {
    throw Error(
        "this pipeline belongs to the process that forked this one, and so do its threads. Call "
        "iterate() in this process instead.");
  }
  return *feed_;
}

py::object Loop::next() {
  for (Element element = std::move(spare_element_);;) {
    const Feed::Outcome outcome = feed().take(element);
    if (outcome == Feed::Outcome::element) {
      py::dict fields = to_dict(element, spare_tensors_);
      spare_element_ = std::move(element);
      return fields;
    }
    if (outcome == Feed::Outcome::end) return py::none();
    wait_interruptibly([this](auto longest) { return feed().wait_for_element(longest); });
  }
}

py::bytes Loop::save(const Bookmark& position) {
  feed();  // It refuses a forked child.
  const auto encode = [position, shared = feed_] { return shared->encode(position); };
  if (has_saved_) return encode();
  const auto first = run_interruptibly<std::string>(encode);  // It looks at every file.
  has_saved_ = true;
  return first;
}

void Loop::cancel() {
  const WithoutGil released;
  feed().cancel();
}

Stats Loop::stats() const {
  const WithoutGil released;
  return feed().run().monitor.stats();
}

void Loop::stop_all() {
  begin_exit();
  std::vector<std::shared_ptr<Feed>> feeds;
  for (const Loop* loop : all_loops()) {
    if (!loop->process_.is_inherited()) feeds.push_back(loop->feed_);
  }
  {
    const WithoutGil released;
    for (const auto& running : std::exchange(feeds, {})) running->cancel();
  }
  wait_for_threads(patience);
}

}  // namespace headrace::python
