#pragma once

// Finding the field of a row that plays some part on the sheet.

#include <functional>
#include <headrace/element.hpp>
#include <initializer_list>
#include <string>
#include <string_view>

namespace headrace::sheet {

using Fits = std::function<bool(const std::string& name, const Tensor& tensor)>;

/// The name of a field that fits, or an empty one. For each of `words` in turn it tries the field
/// of that very name, and then those whose names hold it, in alphabetical order.
std::string find_field(const Element& row, std::initializer_list<std::string_view> words,
                       const Fits& fits);

/// A field that the user named. Throws Error if it is absent.
const Tensor& named_field(const Element& row, const std::string& name);

/// Says that such a field is not what it should be.
[[noreturn]] void refuse_field(const Element& row, const std::string& name,
                               std::string_view wanted);

/// One image file or several, by the first one's first bytes.
bool holds_image_files(const Tensor& tensor);

Tensor converted(const Tensor& numbers, DType dtype);

}  // namespace headrace::sheet
