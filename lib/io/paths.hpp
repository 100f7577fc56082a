#pragma once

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

}  // namespace headrace
