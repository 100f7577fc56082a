#pragma once

// Failures throw std::runtime_error, naming the file.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace headrace::ocr {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Hands the bytes to the kernel, or returns false with the reason in errno.
bool write_and_flush(const Stream& file, std::string_view bytes);

/// Refuses a file that is larger than `max_bytes`, or is not a regular one.
std::string read_whole_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

/// Whatever happens, even a power cut, the file holds either all its old bytes or all the new ones.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// The name of the file that a killed replace_file() was making with this one, or else "".
std::string target_of_unfinished(const std::filesystem::path& path);

}  // namespace headrace::ocr
