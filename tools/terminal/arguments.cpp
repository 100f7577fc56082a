#include "terminal/arguments.hpp"

#include <algorithm>
#include <string_view>

namespace headrace::terminal {
namespace {

constexpr char shield = '\x01';

bool needs_shield(std::string_view value) {
  return value.starts_with('[') || value.starts_with(shield) || value == "++";
}

}  // namespace

std::vector<std::string> shielded_arguments(const std::vector<std::string>& typed) {
  std::vector<std::string> arguments;
  bool flags_ended = false;
  for (std::string argument : typed) {
    if (!flags_ended && argument == "--") {
      flags_ended = true;
      continue;
    }
    const bool is_flag = !flags_ended && argument.starts_with("--");
    const std::size_t value = is_flag ? argument.find('=') + 1 : 0;
    if (flags_ended || needs_shield(argument.substr(value))) argument.insert(value, 1, shield);
    arguments.push_back(std::move(argument));
  }
  std::ranges::reverse(arguments);
  return arguments;
}

std::string unshielded(std::string value) {
  if (value.starts_with(shield)) value.erase(0, 1);
  return value;
}

std::string without_shields(std::string message) {
  std::erase(message, shield);
  return message;
}

}  // namespace headrace::terminal
