#include "ocr/whole_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace headrace::ocr {
namespace {

constexpr std::string_view unfinished_mark = ".unfinished-";

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_to_disk(const std::filesystem::path& path, std::string_view bytes) {
  const Stream file(std::fopen(path.c_str(), "wbe"), std::fclose);
  const bool written = file && write_and_flush(file, bytes) && fsync(fileno(file.get())) == 0;
  return written ? std::error_code() : last_error();
}

/// Makes a rename survive a power cut. Some file systems cannot, which is no reason to fail.
void sync_folder_of(const std::filesystem::path& path) {
  const Stream folder(std::fopen(("." / path.parent_path()).c_str(), "re"), std::fclose);
  if (folder) fsync(fileno(folder.get()));
}

}  // namespace

bool write_and_flush(const Stream& file, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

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
  const auto hidden = path.parent_path() /
                      fmt::format(".{}{}{}", path.filename().string(), unfinished_mark, getpid());
  std::error_code error = write_to_disk(hidden, bytes);
  if (!error) std::filesystem::rename(hidden, path, error);
  if (!error) {
    sync_folder_of(path);
    return;
  }
  std::error_code ignored;
  std::filesystem::remove(hidden, ignored);
  throw std::runtime_error(fmt::format("{}: cannot write it: {}.", path.string(), error.message()));
}

std::string target_of_unfinished(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  const std::size_t mark = name.find(unfinished_mark, 1);
  return name.starts_with('.') && mark != std::string::npos ? name.substr(1, mark - 1) : "";
}

}  // namespace headrace::ocr
