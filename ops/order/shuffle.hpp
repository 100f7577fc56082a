#pragma once

#include <headrace/options.hpp>
#include <string>

namespace headrace {

/// `first`, then the options that are not at their defaults, for Op::arguments.
std::string with_shuffle_options(std::string first, const ShuffleOptions& options);

}  // namespace headrace
