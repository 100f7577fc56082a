#pragma once

#include <headrace/dataset.hpp>
#include <string_view>

#include "python/native/arguments.hpp"

namespace headrace::python {

/// Calls the source or the op of that name, with arguments named as in C++.
Dataset make_source(std::string_view name, const Argument& given);
Dataset apply_op(const Dataset& input, std::string_view name, const Argument& given);

}  // namespace headrace::python
