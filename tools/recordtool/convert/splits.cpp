#include "recordtool/convert/splits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/error.hpp>
#include <map>
#include <set>

#include "lib/base/text.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/split_names.hpp"

namespace headrace::recordtool {
namespace {

using Folders = std::vector<std::string>;

bool mentions_split(std::string_view folder) { return split_mentioned_in(folder).has_value(); }

/// For each folder with images below it, those directly in it that have any. The input is "".
std::map<std::string, Folders> folders_with_images(const InputFiles& files) {
  std::set<std::filesystem::path> all;
  for (const std::string& image : files.images) {
    auto folder = std::filesystem::path(image).parent_path();
    while (!folder.empty() && all.insert(folder).second) folder = folder.parent_path();
  }
  std::map<std::string, Folders> tree{{"", {}}};
  for (const auto& folder : all) tree[folder.parent_path()].push_back(folder.filename());
  return tree;
}

class SplitFinder {
 public:
  SplitFinder(InputFiles& files, const ConvertOptions& options)
      : files_(files), options_(options), tree_(folders_with_images(files)), top_(tree_.at("")) {}

  Folders find() {
    if (options_.folders_are_splits) return given();
    if (said_to_be_classes()) return {};
    refuse_deeper_splits();
    const auto named = std::ranges::count_if(top_, is_split_name);
    if (named > 0 && named == std::ssize(top_) && most_images_are_in_folders()) return top_;

    const auto mentioning = std::ranges::count_if(top_, mentions_split);
    if (named >= 2 || (mentioning >= 2 && 2 * mentioning >= std::ssize(top_))) refuse_doubt();
    if (named == 1 || (mentioning == 1 && top_.size() <= 3)) {
      check_namesake(*std::ranges::find_if(top_, named == 1 ? is_split_name : mentions_split));
    } else if (may_be_classes() && have_subfolders_in_common()) {
      warn(fmt::format("{} have the same folders in them, as splits do, but are not taken for any",
                       quoted_list(top_)));
    }
    return {};
  }

 private:
  Folders given() const {
    if (options_.folders_are_splits == false) return {};
    refuse_deeper_splits();
    if (!top_.empty()) return top_;
    throw Error(fmt::format("{}: no image is in a split's folder.", printable(options_.input)));
  }

  // Splits of class folders would be two deep.
  bool said_to_be_classes() const {
    return tree_.size() == 1 && options_.labels.empty() &&
           (options_.layout == Layout::classes || !options_.classes.empty());
  }

  bool most_images_are_in_folders() const {
    const auto loose = std::ranges::count(files_.images, "", first_folder);
    return 2 * loose <= std::ssize(files_.images);
  }

  bool have_subfolders_in_common() const {
    if (top_.size() < 2 || !std::ranges::all_of(top_, [&](auto& f) { return tree_.contains(f); })) {
      return false;
    }
    Folders shared;
    std::ranges::set_intersection(tree_.at(top_[0]), tree_.at(top_[1]), std::back_inserter(shared));
    return !std::ranges::all_of(shared, is_container_name);
  }

  bool may_be_classes() const {
    return !options_.layout && options_.labels.empty() &&
           2 * files_.texts.size() < files_.images.size();
  }

  // "train" is also a vehicle, and "valid" a verdict.
  void check_namesake(const std::string& folder) {
    const bool like_a_class = top_.size() > 1 && !tree_.contains(folder) &&
                              std::ranges::count(files_.texts, folder, first_folder) == 0;
    if (!like_a_class && is_split_name(folder)) refuse_doubt();
    warn(fmt::format("the folder {} is not taken for a split, as no other is named like one",
                     in_quotes(folder)));
  }

  void warn(std::string_view finding) {
    files_.warnings.push_back(fmt::format("{}. --splits folders or none settles it", finding));
  }

  [[noreturn]] void refuse_doubt() const {
    throw Error(fmt::format(
        "{}: its folders {} may or may not be splits. Give --splits folders to write each by "
        "itself, or --splits none if they are classes or parts of one dataset.",
        printable(options_.input), quoted_list(top_)));
  }

  void refuse_deeper_splits() const {
    for (const auto& [parent, folders] : tree_) {
      Folders splits;
      std::ranges::copy_if(folders, std::back_inserter(splits), is_split_name);
      if (parent.empty() || splits.size() < 2) continue;
      if (std::ranges::none_of(splits, is_training_name)) continue;
      throw Error(fmt::format(
          "{}: its folders {} look like splits, and would be mixed. Convert a folder that has the "
          "splits directly in it, or give --splits none to mix them.",
          printable((std::filesystem::path(options_.input) / parent).string()),
          quoted_list(splits)));
    }
  }

  InputFiles& files_;
  const ConvertOptions& options_;
  std::map<std::string, Folders> tree_;
  Folders top_;
};

}  // namespace

std::vector<std::string> find_splits(InputFiles& files, const ConvertOptions& options) {
  Folders splits = SplitFinder(files, options).find();
  for (const std::string& folder : files.folders) {
    if (splits.empty() || !first_folder(folder).empty() || !is_split_name(folder)) continue;
    if (std::ranges::count(splits, folder) > 0) continue;
    files.warnings.push_back(fmt::format("the split {} has no image", in_quotes(folder)));
  }
  return splits;
}

}  // namespace headrace::recordtool
