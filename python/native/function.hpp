#pragma once

#include <string>

#include "python/native/errors.hpp"
#include "python/native/interpreter.hpp"

namespace headrace::python {

/// A Python function that any thread may call, copy or drop.
class Function {
 public:
  Function(std::string op, py::object function)
      : op_(std::move(op)), function_(share(std::move(function))) {}

  /// The same function, but that its exceptions end the pipeline, whatever ignore_errors() says.
  Function fatal() const {
    Function copy = *this;
    copy.is_fatal_ = true;
    return copy;
  }

  /// Calls `work` with the GIL and the function. Its result must hold no py::object.
  template <class Work>
  auto use(Work work) const {
    wait_for_turn();
    const WithGil gil;
    if (!gil.is_held()) throw Cancelled(op_, "the interpreter is exiting.");
    try {
      return work(py::handle(function_.get()));
    } catch (const py::error_already_set& raised) {
      throw_from_function(raised, op_, is_fatal_);
    }
  }

 private:
  static void wait_for_turn();

  std::string op_;
  Shared function_;
  bool is_fatal_ = false;
};

}  // namespace headrace::python
