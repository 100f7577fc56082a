#pragma once

#include <string>

namespace headrace {

/// A copy of `name` that lasts as long as the process, so that rows can point to it for nothing.
/// Each distinct name is stored once. It takes no lock, so a fork can leave none held.
const std::string& lasting_name(std::string name);

/// Whether this is the first time that the process meets `name`. For saying something once.
bool is_first_sight(std::string name);

}  // namespace headrace
