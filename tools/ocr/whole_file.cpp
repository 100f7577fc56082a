#include "ocr/whole_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace headrace::ocr {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_to_disk(const std::filesystem::path& path, std::string_view bytes) {
  const Stream file(std::fopen(path.c_str(), "wbe"), std::fclose);
  const bool written = file &&
                       std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                       std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
  return written ? std::error_code() : last_error();
}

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

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const auto hidden =
      path.parent_path() / fmt::format(".{}.{}", path.filename().string(), getpid());
  std::error_code error = write_to_disk(hidden, bytes);
  if (!error) std::filesystem::rename(hidden, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(hidden, ignored);
  throw std::runtime_error(fmt::format("{}: cannot write it: {}.", path.string(), error.message()));
}

}  // namespace headrace::ocr
