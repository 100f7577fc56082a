#pragma once

// What the arguments of `ocrtool predict` name.

#include <string>
#include <vector>

namespace headrace::ocrtool {

struct Source {
  enum class Kind {
    image,
    records,
    nothing,  ///< An argument that names no file that can be read.
  };

  Kind kind = Kind::image;
  std::string text{};  ///< The file's path, or for Kind::nothing, what is wrong.
};

/// The files of each argument, in order: a file, a folder, a glob, NAME@N or a URL of records.
/// Warns of the files in a folder that it leaves out, as they are neither images nor records.
std::vector<Source> find_sources(const std::vector<std::string>& arguments);

}  // namespace headrace::ocrtool
