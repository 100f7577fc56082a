#pragma once

#include <headrace/export.hpp>
#include <string>
#include <string_view>

namespace headrace {

/// Writes a checkpoint or a saved position. Whatever happens, even a power cut, the file holds
/// either all its old bytes or all the new ones. Throws Error, naming the file.
HEADRACE_API void replace_file(const std::string& path, std::string_view bytes);

/// A killed replace_file() or RecordWriter leaves a hidden file beside the one that it was making.
/// For the path of such a leftover, this is that other file's name, and for any other it is "".
HEADRACE_API std::string target_of_unfinished(const std::string& path);

}  // namespace headrace
