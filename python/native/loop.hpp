#pragma once

#include <headrace/dataset.hpp>
#include <memory>

#include "python/native/interpreter.hpp"
#include "python/native/reader.hpp"

namespace headrace::python {

/// A Reader as Python uses it. Every call is made with the GIL, and Ctrl-C ends every long wait.
class Loop {
 public:
  Loop(const Dataset& dataset, const IterateOptions& options);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Waits for the pipeline's threads, but not for a function that takes long to return.
  ~Loop();

  /// A dict, or None at the end.
  py::object next();

  py::bytes save();
  void cancel();
  Stats stats() const;
  std::uint64_t seed() const { return reader().seed(); }

  /// For the interpreter's exit. Positions can still be saved afterwards.
  static void stop_all();

 private:
  Reader& reader() const;

  ProcessMark process_;
  std::shared_ptr<Reader> reader_ = std::make_shared<Reader>();
  bool has_saved_ = false;
};

}  // namespace headrace::python
