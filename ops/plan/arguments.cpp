#include "ops/plan/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <headrace/error.hpp>

#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

struct PrintSetting {
  std::string operator()(std::monostate /*nothing*/) const { return "none"; }
  std::string operator()(const std::string& text) const { return in_quotes(text); }
  std::string operator()(const Word& word) const { return word.text; }
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }

  std::string operator()(const Setting::List& list) const {
    std::vector<std::string> items;
    for (const Setting& item : list) items.push_back(item.text());
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
};

struct HashSetting {
  std::uint32_t operator()(std::monostate /*nothing*/) const { return so_far; }
  std::uint32_t operator()(const Word& word) const { return (*this)(word.text); }

  std::uint32_t operator()(const std::string& text) const {
    return crc32c(text, (*this)(text.size()));
  }

  std::uint32_t operator()(const Shape& shape) const {
    return (*this)(Setting::List(shape.begin(), shape.end()));
  }

  std::uint32_t operator()(const Tensor& tensor) const {
    return checksum_of(tensor, (*this)(tensor.dtype()));
  }

  std::uint32_t operator()(const Setting::List& list) const {
    std::uint32_t checksum = (*this)(list.size());
    for (const Setting& item : list) checksum = item.checksum(checksum);
    return checksum;
  }

  template <class Scalar>
    requires std::is_scalar_v<Scalar>
  std::uint32_t operator()(Scalar value) const {
    return crc32c({reinterpret_cast<const char*>(&value), sizeof value}, so_far);
  }

  std::uint32_t so_far;
};

bool is_list_of_names(const Setting& value) {
  const auto* list = std::get_if<Setting::List>(&value.variant());
  return list && !list->empty() && std::holds_alternative<std::string>(list->front().variant());
}

std::string describe_argument(const Argument& argument) {
  const Setting& value = argument.value;
  if (argument.style == Argument::Style::positional) {
    return is_list_of_names(value) ? quoted_list(value.as_list_of<std::string>()) : value.text();
  }
  if (value == Setting(true)) return std::string(argument.name);
  return fmt::format("{}={}", argument.name, value.text());
}

}  // namespace

std::string Setting::text() const { return std::visit(PrintSetting(), value_); }

std::uint32_t Setting::checksum(std::uint32_t so_far) const {
  return std::visit(HashSetting{HashSetting{so_far}(value_.index())}, value_);
}

bool Setting::operator==(const Setting& other) const { return value_ == other.value_; }

Argument declared(const Schema& schema) {
  Setting::List fields;
  for (const Field& field : schema.fields()) {
    fields.emplace_back(Setting::List{field.name, field.dtype, field.shape});
  }
  Argument argument = unprinted("schema", fields);
  argument.is_default = !schema.known();
  return argument;
}

const Argument& find_argument(const Arguments& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  if (found == arguments.end()) throw Error(fmt::format("there is no argument {}.", name));
  return *found;
}

std::string describe_op(std::string_view name, const Arguments& arguments) {
  std::string text;
  for (const Argument& argument : arguments) {
    if (argument.is_default || argument.style == Argument::Style::unprinted) continue;
    text += (text.empty() ? "" : ", ") + describe_argument(argument);
  }
  constexpr std::size_t longest = 48;
  if (text.size() > longest) {
    text.resize(std::min(text.rfind(' ', longest), longest - 1) + 1);
    text += "...";
  }
  return printable(fmt::format("{}({})", name, text));
}

}  // namespace headrace
