#pragma once

#include "python/native/interpreter.hpp"

namespace headrace::python {

void bind_sheet(py::module_& module);

}  // namespace headrace::python
