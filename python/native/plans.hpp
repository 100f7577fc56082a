#pragma once

// What the package needs to know of a dataset's plan, to pickle it, count it and divide it.

#include "python/native/interpreter.hpp"

namespace headrace::python {

void bind_plans(py::module_& module);

}  // namespace headrace::python
