#pragma once

#include "python/native/interpreter.hpp"

namespace headrace::python {

void bind_queues(py::module_& module);

}  // namespace headrace::python
