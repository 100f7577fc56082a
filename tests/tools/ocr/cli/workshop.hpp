#pragma once

#include <headrace/headrace.hpp>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace headrace::ocrtool {

struct Outcome {
  int status = 0;
  std::string output{};
  std::string errors{};
};

/// A scratch folder in which to run ocrtool as a user does.
class Workshop : public testing::ScratchFolder {
 public:
  /// Runs a script here, with the built tools on the PATH, until a command fails.
  Outcome shell(const std::string& script) const;

  Outcome run(const std::string& arguments) const { return shell("ocrtool " + arguments); }

  /// Checks that a command prints no result, and ends with this status and these words.
  void refuses(const std::string& arguments, int status, const char* words) const;

  void write_records(const std::string& name, const std::vector<Example>& examples) const;
};

/// Records of the toy script.
std::vector<Example> toy_examples(int count, std::uint64_t seed);

/// The flags of a model that is just large enough for the toy script.
inline const std::string tiny_model =
    " --device cpu --layers 1 --hidden 16 --height 8 --frame-columns 2 --learning-rate 0.03 ";

}  // namespace headrace::ocrtool
