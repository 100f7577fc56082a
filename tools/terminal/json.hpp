#pragma once

#include <nlohmann/json.hpp>

#include "terminal/console.hpp"

namespace headrace {

using Json = nlohmann::ordered_json;

/// One line of ASCII, so that no text in it can control a terminal. Bytes of a file's name that are
/// not UTF-8 become U+FFFD.
inline std::string as_line(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

inline void print_json(const Json& value) { terminal::print_line(as_line(value)); }

}  // namespace headrace
