#pragma once

#include <future>
#include <headrace/dataset.hpp>
#include <memory>

#include "ops/pipeline/feed.hpp"
#include "python/native/arrays.hpp"
#include "python/native/interpreter.hpp"

namespace headrace::python {

/// A Feed as Python uses it. Every call is made with the GIL, and Ctrl-C ends every long wait.
class Loop {
 public:
  Loop(const Dataset& dataset, const IterateOptions& options);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Waits for the pipeline's threads, but not for a function that takes long to return.
  ~Loop();

  /// A dict, or None at the end.
  py::object next();

  /// Just after the last element fetched. It costs far less than saving.
  Bookmark mark() const { return feed().mark(); }
  py::bytes save(const Bookmark& position);

  void cancel();
  Stats stats() const;
  std::uint64_t seed() const { return feed().run().seed; }

  /// For the interpreter's exit. Positions can still be saved afterwards.
  static void stop_all();

 private:
  Feed& feed() const;

  ProcessMark process_;
  std::shared_ptr<Feed> feed_;
  std::future<void> is_destroyed_;  // The feed, which takes a thread of its own for that.
  Element spare_element_;
  std::shared_ptr<SpareTensors> spare_tensors_ = std::make_shared<SpareTensors>();
  bool has_saved_ = false;
};

}  // namespace headrace::python
