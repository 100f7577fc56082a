#pragma once

#include <string_view>

#include "recordtool/commands.hpp"

namespace headrace::recordtool {

/// How well bytes fit a type of message. A protobuf parser accepts most messages of other types as
/// well, since it passes over the fields that it does not know.
enum class Fit {
  none,   ///< A parser would refuse them, and might log why.
  loose,  ///< They have fields that the type lacks, or a name without its feature.
  exact,
};

/// `message` is example or sequence.
Fit fit_of(std::string_view record, Message message);

}  // namespace headrace::recordtool
