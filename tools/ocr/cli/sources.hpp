#pragma once

// What the arguments of ocrtool's commands name.

#include <headrace/headrace.hpp>
#include <string>
#include <vector>

namespace headrace::ocrtool {

struct Source {
  enum class Kind {
    image,
    page,  ///< A PAGE or ALTO file.
    records,
    nothing,  ///< An argument that names no file that can be read.
  };

  Kind kind = Kind::image;
  std::string text{};  ///< The file's path, or for Kind::nothing, what is wrong.
  std::string root{};  ///< Of a page: the folder that was given, or else its own.
};

/// The files of each argument, in order: a file, a folder with all below it but `output`, a glob,
/// NAME@N or a URL of records. The image of a page among them is no source itself. Warns of the
/// files in a folder that it leaves out.
std::vector<Source> find_sources(const std::vector<std::string>& arguments,
                                 const std::string& output);

/// As tfrecord(). Given images or pages, it throws, and says how to make records of them.
Dataset open_records(const std::vector<std::string>& arguments, const FileOptions& options = {});

}  // namespace headrace::ocrtool
