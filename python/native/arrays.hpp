#pragma once

// Tensors as NumPy arrays. Only the buffer protocol is used, so one build serves every NumPy.

#include <headrace/element.hpp>
#include <memory>
#include <vector>

#include "python/native/interpreter.hpp"

namespace headrace::python {

/// To be called once, before the rest.
void bind_arrays(py::module_& module);

/// For each field, memory that Python has let go of. The GIL guards it.
using SpareTensors = std::vector<std::vector<Tensor>>;

/// A dict of arrays that take over the tensors' memory. A string is bytes, and a tensor of strings
/// an array of such objects. With `spares`, the element gets memory from there in return, and the
/// arrays put theirs there when they go.
py::dict to_dict(Element& element, const std::shared_ptr<SpareTensors>& spares = nullptr);

/// Copies what _values.py has made of a user's value or row.
Tensor to_tensor(py::handle array);
Element to_element(py::handle fields);

}  // namespace headrace::python
