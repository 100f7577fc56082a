#pragma once

#include <fmt/format.h>

#include <headrace/error.hpp>
#include <string>

#include "lib/base/text.hpp"

namespace headrace {

/// Calls `check`, and says in its errors which field it was about.
template <class Check>
void about_field(const std::string& name, Check check) {
  try {
    check();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", in_quotes(name), error.reason()));
  }
}

}  // namespace headrace
