#include "python/native/errors.hpp"

#include <headrace/queue.hpp>
#include <stdexcept>
#include <utility>

namespace headrace::python {
namespace {

py::handle errors_module;

/// An exception of Python's, inside the library.
class Raised : public std::runtime_error {
 public:
  Raised(const std::string& description, Shared object)
      : std::runtime_error(description), exception_(std::make_shared<Shared>(std::move(object))) {}

  /// The exception, or after the first call None. Once raised, its traceback leads to the pipeline
  /// that holds this, in a cycle that the garbage collector could not see.
  py::object take() const {
    const Shared object = std::move(*exception_);
    return object ? py::reinterpret_borrow<py::object>(object.get()) : py::none();
  }

 private:
  std::shared_ptr<Shared> exception_;
};

const char* kind_of(const Error& error) {
  if (dynamic_cast<const DataError*>(&error) != nullptr) return "DataError";
  if (dynamic_cast<const Timeout*>(&error) != nullptr) return "Timeout";
  return dynamic_cast<const Cancelled*>(&error) != nullptr ? "Cancelled" : "Error";
}

struct Cause {
  py::object exception = py::none();
  bool is_a_functions = false;
};

Cause cause_of(const Error& error) {
  try {
    std::rethrow_if_nested(error);
  } catch (const Raised& raised) {
    return {.exception = raised.take(), .is_a_functions = true};
  } catch (const Error& inner) {
    return {.exception = to_exception(inner)};
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the message has it all.
  }
  return {};
}

py::object make_exception(const Error& error, const py::object& cause) {
  const Origin origin = error.origin();
  return errors_module.attr("make")(kind_of(error), py::bytes(error.what()), error.op(),
                                    py::bytes(error.reason()), py::bytes(std::string(origin.file)),
                                    origin.record, origin.offset, cause);
}

/// A function's own exception comes back as itself, with a note that says where.
py::object exception_to_raise(const Error& error) {
  const Cause cause = cause_of(error);
  if (!cause.is_a_functions || cause.exception.is_none()) {
    return make_exception(error, cause.exception);
  }
  const Error place(error.op(), "", error.origin());
  return errors_module.attr("with_place")(cause.exception, place.what());
}

void set_exception(const py::object& exception) {
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

}  // namespace

void bind_errors() {
  errors_module = py::module_::import("headrace._errors").release();
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      std::rethrow_exception(std::move(failure));
    } catch (const Error& error) {
      set_exception(exception_to_raise(error));
    }
  });
}

void throw_from_function(const py::error_already_set& raised, std::string_view op, bool is_fatal) {
  const py::object& exception = raised.value();
  if (raised.trace()) PyException_SetTraceback(exception.ptr(), raised.trace().ptr());
  const auto description = call(errors_module.attr("describe"), exception).cast<std::string>();
  const bool may_be_skipped =
      !is_fatal && call(errors_module.attr("is_a_rows_fault"), exception).cast<bool>();
  try {
    throw Raised(description, share(exception));
  } catch (const Raised&) {
    if (may_be_skipped) throw;
    std::throw_with_nested(Cancelled(op, description));
  }
}

std::exception_ptr to_failure(const py::object& exception, std::string_view op) {
  const auto description = call(errors_module.attr("describe"), exception).cast<std::string>();
  try {
    try {
      throw Raised(description, share(exception));
    } catch (const Raised&) {
      std::throw_with_nested(Error(op, description));
    }
  } catch (const Error&) {
    return std::current_exception();
  }
}

py::object to_exception(const Error& error) {
  return make_exception(error, cause_of(error).exception);
}

}  // namespace headrace::python
