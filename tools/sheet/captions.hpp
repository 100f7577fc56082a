#pragma once

#include <cstddef>
#include <headrace/element.hpp>
#include <string>

#include "sheet/options.hpp"

namespace headrace::sheet {

/// One value of a field in words, or nothing if it is bytes that are no text.
std::string word_for(const Element& row, const std::string& name, std::size_t index,
                     const Options& options);

/// What to write under a row's image. These two may be empty.
std::string find_label(const Element& row, const Options& options);
std::string find_file_name(const Element& row);

}  // namespace headrace::sheet
