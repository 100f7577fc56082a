#include "record/tfds/json.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <headrace/error.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/text.hpp"
#include "lib/threads/lazy.hpp"

namespace headrace::tfds_format {
namespace {

void check_null_or(const Json& value, bool is_as_wanted, std::string_view wanted) {
  if (value.is_null() || is_as_wanted) return;
  const std::string found = value.is_primitive() ? printable(value.dump().substr(0, 40))
                                                 : fmt::format("an {}", value.type_name());
  throw Error(fmt::format("there is {} where {} should be.", found, wanted));
}

std::string in_camel_case(std::string_view name) {
  std::string camel;
  for (std::size_t i = 0; i < name.size(); ++i) {
    camel += name[i] == '_' ? static_cast<char>(std::toupper(name[++i])) : name[i];
  }
  return camel;
}

}  // namespace

Json parse_json(std::string_view text) try {
  return Json::parse(text);
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw Error(
      fmt::format("this is not JSON: {}.", printable(message.substr(message.find(' ') + 1, 200))));
}

const Json& member(const Json& object, std::string_view name) {
  check_is_object(object);
  auto found = object.find(name);
  if (found == object.end()) found = object.find(in_camel_case(name));
  return found == object.end() ? lasting<Json>() : *found;
}

std::string text_in(const Json& value) {
  check_null_or(value, value.is_string(), "text");
  return value.is_null() ? "" : value.get<std::string>();
}

bool flag_in(const Json& value) {
  check_null_or(value, value.is_boolean(), "true or false");
  return value == true;
}

std::int64_t integer_in(const Json& value) {
  const std::string digits =
      value.is_string() ? text_in(value) : (value.is_number() ? value.dump() : "");
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  check_null_or(value, error == std::errc() && end == digits.data() + digits.size(),
                "a whole number");
  return number;
}

const Json& list_in(const Json& object, std::string_view name) {
  const Json& list = member(object, name);
  check_null_or(list, list.is_array(), "a list");
  return list;
}

void check_is_object(const Json& value) { check_null_or(value, value.is_object(), "an object"); }

}  // namespace headrace::tfds_format
