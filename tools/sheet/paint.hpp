#pragma once

#include <span>
#include <string>

#include "sheet/entry.hpp"

namespace headrace::sheet {

/// A PNG file. Throws if no entry has a picture, or no font is installed.
std::string paint(std::span<const Entry> entries);

}  // namespace headrace::sheet
