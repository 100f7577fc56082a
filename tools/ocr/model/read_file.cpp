#include "ocr/model/read_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace headrace::ocr {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

std::string read_whole_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  const auto failure = [&](std::string_view reason) {
    return std::runtime_error(fmt::format("{}: cannot read it: {}.", path.string(), reason));
  };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) throw failure("it is not a regular file");
  if (error) throw failure(error.message());
  if (size > max_bytes) {
    throw failure(fmt::format("it is larger than the limit of {} MiB", max_bytes >> 20U));
  }
  const Stream file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw failure(last_error().message());
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (std::ferror(file.get()) != 0) throw failure(last_error().message());
  return bytes;
}

}  // namespace headrace::ocr
