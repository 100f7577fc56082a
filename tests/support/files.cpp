#include "tests/support/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>

namespace headrace::testing {
namespace {

std::string_view outside_folder() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes this variable.
  const char* folder = std::getenv("HEADRACE_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "headrace-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void keep_indexes_in(const ScratchFolder& folder) {
  setenv("HEADRACE_CACHE_DIR", (folder / ".cache").c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

nlohmann::json read_json(const std::filesystem::path& path) {
  return nlohmann::json::parse(read_file(path));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << bytes;
  file.close();
}

std::string write_settled_file(const std::string& path, std::string_view bytes) {
  write_file(path, bytes);
  std::filesystem::last_write_time(
      path, std::filesystem::file_time_type::clock::now() - std::chrono::seconds(1));
  return path;
}

std::filesystem::path outside(std::string_view relative) {
  return std::filesystem::path(outside_folder()) / relative;
}

doctest::skip needs_outside_data() { return {outside_folder().empty()}; }

}  // namespace headrace::testing
