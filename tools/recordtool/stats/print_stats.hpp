#pragma once

#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Prints the object of `stats --json` for people, with long lists cut short.
void print_stats(const Json& stats);

}  // namespace headrace::recordtool
