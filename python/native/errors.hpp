#pragma once

// Exceptions on their way from a Python function, through the library, and back to Python.

#include <exception>
#include <headrace/error.hpp>
#include <string_view>

#include "python/native/interpreter.hpp"

namespace headrace::python {

/// Makes the library's exceptions those of _errors.py. To be called once, before the rest.
void bind_errors();

/// Throws what a function of `op` raised. A fatal one is no row's fault, so nothing skips it.
[[noreturn]] void throw_from_function(const py::error_already_set& raised, std::string_view op,
                                      bool is_fatal);

/// An Error of `op`, which comes back to Python as `exception`, the first time that it is thrown.
std::exception_ptr to_failure(const py::object& exception, std::string_view op);

/// A headrace.Error, with whatever is nested in `error` as its cause.
py::object to_exception(const Error& error);

}  // namespace headrace::python
