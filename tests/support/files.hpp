#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace headrace::testing {

/// A new empty folder, removed with all that it holds when this object goes.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string path() const { return path_.string(); }
  std::string operator/(std::string_view name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

/// Makes a hidden folder in this one the process's cache, in place of its user's.
void keep_indexes_in(const ScratchFolder& folder);

std::string read_file(const std::filesystem::path& path);
nlohmann::json read_json(const std::filesystem::path& path);

/// Creates the folders on the way too.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The same, dated a second back. A reader then need not wait for the clock that stamps files to
/// tick, which adds up over thousands of them. Returns the path.
std::string write_settled_file(const std::string& path, std::string_view bytes);

/// A path under HEADRACE_TEST_DATA, the folder of outside answers and real files.
std::filesystem::path outside(std::string_view relative);

/// Decorates a test that calls outside(): `TEST_CASE("..." * needs_outside_data())`.
doctest::skip needs_outside_data();

}  // namespace headrace::testing
