#pragma once

#include "python/native/interpreter.hpp"

namespace headrace::python {

/// What _credentials.py calls.
void bind_credentials(py::module_& module);

}  // namespace headrace::python
