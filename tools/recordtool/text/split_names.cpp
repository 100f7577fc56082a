#include "recordtool/text/split_names.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "recordtool/text/file_names.hpp"

namespace headrace::recordtool {
namespace {

std::optional<Split> split_called(std::string_view word) {
  static const std::map<std::string_view, Split> splits{
      {"train", Split::training}, {"training", Split::training}, {"trainval", Split::training},
      {"val", Split::validation}, {"valid", Split::validation},  {"validation", Split::validation},
      {"dev", Split::validation}, {"test", Split::test},         {"testing", Split::test},
      {"eval", Split::test},      {"evaluation", Split::test}};
  const auto found = splits.find(word);
  return found == splits.end() ? std::nullopt : std::optional(found->second);
}

/// In lower case and without fillers, as "seg" and "train" for "segTrainset_2".
std::vector<std::string> words_in_name(std::string_view name) {
  const auto is_small = [](unsigned char c) { return (c >= 'a' && c <= 'z') || c >= 0x80; };
  std::vector<std::string> words(1);
  char previous = 0;
  for (const char c : name) {
    const bool capital = c >= 'A' && c <= 'Z';
    if (!is_small(c) && (!capital || is_small(previous))) words.emplace_back();
    if (capital || is_small(c)) words.back() += lower_case({&c, 1});
    previous = c;
  }
  for (std::string& word : words) {
    for (const std::string_view filler : {"set", "data", "images", "split"}) {
      if (word.ends_with(filler)) word.resize(word.size() - filler.size());
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

std::optional<Split> split_mentioned_in(std::string_view folder) {
  for (const std::string& word : words_in_name(folder)) {
    if (const std::optional<Split> split = split_called(word)) return split;
  }
  return std::nullopt;
}

bool is_split_name(std::string_view folder) {
  const std::vector<std::string> words = words_in_name(folder);
  return words.size() == 1 && split_called(words[0]);
}

bool is_container_name(std::string_view folder) {
  constexpr auto names = std::to_array<std::string_view>(
      {"images", "imgs", "img", "data", "unknown", "unlabeled", "unlabelled"});
  return std::ranges::count(names, lower_case(folder)) > 0;
}

}  // namespace headrace::recordtool
