#pragma once

#include <cstdint>

#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Prints the result of BatchView::describe() for people, with long values cut short.
void print_batch(std::int64_t number, const Json& batch);

}  // namespace headrace::recordtool
