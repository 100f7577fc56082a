#pragma once

#include <string>
#include <vector>

namespace headrace::recordtool {

/// What is in a folder and below it, but for junk. Paths are relative to it, and their order
/// depends on the names alone.
struct InputFiles {
  std::vector<std::string> images{};
  std::vector<std::string> texts{};
  std::vector<std::string> tables{};
  std::vector<std::string> xml{};
  std::vector<std::string> folders{};
  std::vector<std::string> warnings{};
};

/// It opens no file, and passes over the folder `output`. Throws Error if one cannot be listed.
InputFiles find_input_files(const std::string& folder, const std::string& output);

/// A folder's last name, as the user would write it in a path, so links are not followed.
std::string own_name(const std::string& folder);

}  // namespace headrace::recordtool
