#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace headrace::testing {

struct Outcome {
  int status = 0;
  std::string out{};
  std::string err{};
};

/// Each class as in "0 cat", by the image's path.
using ClassByImage = std::map<std::string, std::string>;

/// A scratch folder in which to run recordtool as a user would.
class Workspace : public ScratchFolder {
 public:
  /// Runs a line of shell here, with the built recordtool on the PATH.
  Outcome shell(const std::string& command) const;

  Outcome run(const std::string& arguments) const { return shell("recordtool " + arguments); }

  /// The standard output of a run that must succeed.
  std::string output(const std::string& arguments) const;

  /// Writes FOLDER/0.png with FOLDER/0.gt.txt, which says "line 0", and so on.
  void write_lines(const std::string& folder, int count) const;

  /// Writes an image at each of these paths within the folder "in".
  void write_images(const std::vector<std::string>& names) const;

  /// Writes a TFRecord file of Examples, whose feature "id" counts from 0. Each takes 31 bytes.
  void write_numbered(const std::string& file, int count) const;

  /// The names in a folder, hidden ones too, in order.
  std::vector<std::string> list(const std::string& folder) const;

  /// A string feature of each record, in order.
  std::vector<std::string> feature(const std::string& records, const std::string& name) const;

  ClassByImage classes_in(const std::string& records) const;
};

/// A grey image of seeded noise.
std::string line_png(std::uint64_t seed = 0, int height = 8, int width = 24);

}  // namespace headrace::testing
