#include "sheet/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"

namespace headrace::sheet {
namespace {

std::vector<std::string> sorted_names(const Element& row) {
  std::vector<std::string> names(row.names().begin(), row.names().end());
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::string find_field(const Element& row, std::initializer_list<std::string_view> words,
                       const Fits& fits) {
  const std::vector<std::string> names = sorted_names(row);
  for (const std::string_view word : words) {
    if (row.contains(word) && fits(std::string(word), row[word])) return std::string(word);
    for (const std::string& name : names) {
      if (name.find(word) != std::string::npos && fits(name, row[name])) return name;
    }
  }
  return "";
}

const Tensor& named_field(const Element& row, const std::string& name) {
  if (row.contains(name)) return row[name];
  throw Error(fmt::format("it has no feature {}, only {}.", in_quotes(name),
                          quoted_list(sorted_names(row))));
}

void refuse_field(const Element& row, const std::string& name, std::string_view wanted) {
  throw Error(fmt::format("its feature {}, {}{}, is not {}.", in_quotes(name), row[name].dtype(),
                          row[name].shape(), wanted));
}

bool holds_image_files(const Tensor& tensor) {
  return tensor.dtype() == DType::string && tensor.size() > 0 &&
         image::format_of(tensor.values<std::string>()[0]);
}

Tensor converted(const Tensor& numbers, DType dtype) {
  if (numbers.dtype() == dtype) return numbers;
  Tensor result;
  convert_values(numbers, dtype, result);
  return result;
}

}  // namespace headrace::sheet
