#pragma once

// Failures throw std::runtime_error, naming the file.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace headrace::ocr {

/// Refuses a file that is larger than `max_bytes`, or is not a regular one.
std::string read_whole_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

/// Whatever happens, even a power cut, the file holds either all its old bytes or all the new ones.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace headrace::ocr
