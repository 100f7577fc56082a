#pragma once

#include "python/native/interpreter.hpp"

namespace headrace::python {

/// Examples, their features, and the writer.
void bind_records(py::module_& module);

}  // namespace headrace::python
