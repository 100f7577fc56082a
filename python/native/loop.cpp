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
  spawn([shared = reader_, dataset, options] { shared->run(dataset, options); });
  try {
    wait_interruptibly([this](auto longest) { return reader_->wait_until_open(longest); });
  } catch (...) {
    cancel();
    throw;
  }
  all_loops().insert(this);
}

Loop::~Loop() {
  all_loops().erase(this);
  if (process_.is_inherited()) {
    // Its threads are not in this process, and they may have held any of its locks.
    static auto& inherited = *new std::vector<std::shared_ptr<Reader>>;
    inherited.push_back(std::move(reader_));
    return;
  }
  const py::error_scope keep_the_exception;
  const WithoutGil released;
  reader_->cancel();
  if (!is_exiting()) reader_->wait_for_stop(patience);
  reader_.reset();
}

Reader& Loop::reader() const {
  if (process_.is_inherited()) {
    throw Error(
        "this pipeline belongs to the process that forked this one, and so do its threads. Call "
        "iterate() in this process instead.");
  }
  return *reader_;
}

py::object Loop::next() {
  for (Element element;;) {
    const Reader::Outcome outcome = reader().take(element);
    if (outcome == Reader::Outcome::element) return to_dict(element);
    if (outcome == Reader::Outcome::end) return py::none();
    wait_interruptibly([this](auto longest) { return reader().wait_for_element(longest); });
  }
}

py::bytes Loop::save() {
  const auto encode = [position = reader().position(), shared = reader_] {
    return shared->encode(position);
  };
  if (has_saved_) return encode();
  const auto first = run_interruptibly<std::string>(encode);  // It looks at every file.
  has_saved_ = true;
  return first;
}

void Loop::cancel() {
  const WithoutGil released;
  reader().cancel();
}

Stats Loop::stats() const {
  const WithoutGil released;
  return reader().stats();
}

void Loop::stop_all() {
  begin_exit();
  std::vector<std::shared_ptr<Reader>> readers;
  for (const Loop* loop : all_loops()) {
    if (!loop->process_.is_inherited()) readers.push_back(loop->reader_);
  }
  {
    const WithoutGil released;
    for (const auto& running : std::exchange(readers, {})) running->cancel();
  }
  wait_for_threads(patience);
}

}  // namespace headrace::python
