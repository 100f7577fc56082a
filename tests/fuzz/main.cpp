// One program holds all the targets, so that their headers are compiled once. libFuzzer supplies
// main(), and ignores arguments that start with two dashes.
//
//   fuzz --TARGET [LIBFUZZER_FLAG...] [CORPUS_FOLDER... | INPUT_FILE...]

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace headrace::fuzz {
namespace {

Target chosen_target;

Target find_target(std::string_view flag) {
  const std::map<std::string_view, Target> targets{
      {"--example", example_target()}, {"--framing", framing_target()},
      {"--index", index_target()},     {"--labels", labels_target()},
      {"--model", model_target()},     {"--pages", pages_target()},
      {"--png", png_target()},         {"--position", position_target()},
      {"--image", image_target()},     {"--step-index", step_index_target()},
      {"--tensor", tensor_target()},   {"--tfds", tfds_target()},
#ifdef HEADRACE_HAS_CURL
      {"--storage", storage_target()},
#endif
  };
  if (const auto found = targets.find(flag); found != targets.end()) return found->second;
  fmt::print(stderr, "The first argument must be one of:");
  for (const auto& [name, target] : targets) fmt::print(stderr, " {}", name);
  fmt::print(stderr, "\n");
  std::_Exit(2);
}

/// Returns their folder.
std::string write_seeds(const Seeds& seeds) {
  std::string folder = scratch_path("seeds");
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    testing::write_file(fmt::format("{}/{}", folder, i), seeds[i]);
  }
  return folder;
}

/// The command line with a folder of seeds as the last corpus, unless it names inputs to replay.
std::vector<std::string> with_seeds(std::vector<std::string> arguments) {
  const auto is_file = [](const std::string& path) {
    return std::filesystem::is_regular_file(path);
  };
  if (std::none_of(arguments.begin() + 1, arguments.end(), is_file)) {
    arguments.push_back(write_seeds(chosen_target.make_seeds()));
  }
  return arguments;
}

}  // namespace

void require(bool is_kept, std::string_view promise) {
  if (is_kept) return;
  fmt::print(stderr, "Broken promise: {}\n", promise);
  std::abort();
}

std::string scratch_path(std::string_view name) {
  static const testing::ScratchFolder folder;
  return folder / name;
}

}  // namespace headrace::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.
extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  namespace fuzz = headrace::fuzz;
  fuzz::chosen_target = fuzz::find_target(*count > 1 ? (*values)[1] : "");
  static std::vector<std::string> arguments = fuzz::with_seeds({*values, *values + *count});
  static std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  *count = static_cast<int>(pointers.size());
  *values = pointers.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  headrace::fuzz::chosen_target.check(headrace::fuzz::Choices({data, size}));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
