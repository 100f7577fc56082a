#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/io/source_file.hpp"
#include "record/steps/reader.hpp"

namespace headrace::step_index {

/// Where this user's indexes are kept. Throws Error if the environment names no place.
std::string cache_folder();

/// Returns each file's index, having made those that the cache lacks, side by side and with a
/// progress bar. Processes that start together share that work. `use` is shown each header, on any
/// thread.
std::vector<SourceFile> find_or_make(
    std::span<const SourceFile> files,
    const std::function<void(std::size_t file, const Header&)>& use);

/// Removes a damaged index, so that the next run makes it anew.
void discard(const SourceFile& index);

}  // namespace headrace::step_index
