#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/io/file_names.hpp"
#include "lib/io/source_file.hpp"

namespace headrace {

/// The files that patterns name, as they are now, by the rules that the class Paths describes.
/// Every failure is a StorageError.
std::vector<SourceFile> find_files(std::span<const std::string> patterns,
                                   Sidecars sidecars = Sidecars::all);

/// The file or object of exactly this name, or nothing if it is missing. Any other failure, such as
/// access that is denied, is a StorageError. An object's index is not looked for.
std::optional<SourceFile> find_file(const std::string& path);

/// The names of the folders directly in this one, in order. Throws StorageError if it cannot be
/// listed, as on a web server. In a bucket, a missing folder is an empty one.
std::vector<std::string> folders_in(const std::string& folder);

}  // namespace headrace
