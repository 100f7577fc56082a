#pragma once

// Failures throw std::runtime_error, naming the file.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace headrace::ocr {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Refuses a file that is larger than `max_bytes`, or is not a regular one.
std::string read_whole_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

}  // namespace headrace::ocr
