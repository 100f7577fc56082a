#include "recordtool/convert/input_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/error.hpp>
#include <set>
#include <utility>

#include "lib/base/text.hpp"
#include "pages/document.hpp"
#include "recordtool/text/file_names.hpp"

namespace headrace::recordtool {
namespace {

namespace fs = std::filesystem;

bool is_junk(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

class FolderWalker {
 public:
  explicit FolderWalker(fs::path output) : output_(std::move(output)) {}

  // `prefix` is the folder's path within the input, with a final slash unless it is empty.
  void search(const fs::path& folder, const std::string& prefix) {
    std::vector<std::string> files;
    std::vector<std::string> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      std::string name = entry.path().filename().string();
      std::error_code broken_link;  // It counts as a file, and fails by name when it is read.
      if (!is_junk(name)) (entry.is_directory(broken_link) ? folders : files).push_back(name);
    }
    visited_.insert(fs::canonical(folder));
    std::ranges::sort(files);
    std::ranges::sort(folders);
    for (const std::string& name : files) {
      if (is_image_name(name)) found_.images.push_back(prefix + name);
      if (is_text_name(name)) found_.texts.push_back(prefix + name);
      if (is_table_name(name)) found_.tables.push_back(prefix + name);
      if (pages::is_xml_name(name)) found_.xml.push_back(prefix + name);
    }
    for (const std::string& name : folders) {
      if (!may_enter(folder / name)) continue;
      found_.folders.push_back(prefix + name);
      search(folder / name, prefix + name + '/');
    }
  }

  InputFiles take() { return std::move(found_); }

 private:
  // Links are followed, so they could lead in a circle, or to the same images twice.
  bool may_enter(const fs::path& folder) {
    std::error_code no_output_yet;
    if (fs::equivalent(folder, output_, no_output_yet)) return false;
    if (!visited_.contains(fs::canonical(folder))) return true;
    found_.warnings.push_back(
        fmt::format("{}: a second way to a folder, which is read only once", folder.string()));
    return false;
  }

  fs::path output_;
  InputFiles found_;
  std::set<fs::path> visited_;
};

}  // namespace

InputFiles find_input_files(const std::string& folder, const std::string& output) {
  FolderWalker walker(output);
  try {
    walker.search(folder, "");
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("{}: cannot list the folder: {}.", printable(error.path1().string()),
                            error.code().message()));
  }
  return walker.take();
}

std::string own_name(const std::string& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

}  // namespace headrace::recordtool
