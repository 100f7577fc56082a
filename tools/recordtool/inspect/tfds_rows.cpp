#include "recordtool/inspect/tfds_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/tfds.hpp>

#include "lib/base/text.hpp"
#include "recordtool/inputs.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

std::string usual_split(const std::vector<tfds_format::Split>& splits) {
  const bool has_train = std::ranges::count(splits, "train", &tfds_format::Split::name) > 0;
  std::string split = has_train || splits.empty() ? "train" : splits.front().name;
  if (splits.size() > 1) {
    terminal::print_note(
        fmt::format("This is the split {}. --split names another.", in_quotes(split)));
  }
  return split;
}

}  // namespace

Dataset tfds_rows(const tfds_format::Folder& folder, const InspectOptions& options) {
  std::string split = options.split.empty() ? usual_split(folder.info().splits) : options.split;
  // A slice passes over whole shards unread.
  const bool can_slice = split != "all" && split.find_first_of("[+") == std::string::npos;
  if (can_slice && options.start > 0) split += fmt::format("[{}:]", options.start);

  TfdsOptions reading{.decode_images = options.decode};
  for (const tfds_format::Leaf& leaf : readable_features(folder))
    reading.fields.push_back(leaf.name);
  const Dataset rows = tfds(folder.path(), split, reading).skip(can_slice ? 0 : options.start);
  return options.shuffle > 0 ? rows.shuffle(options.shuffle) : rows;
}

}  // namespace headrace::recordtool
