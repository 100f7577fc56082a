#include "recordtool/inputs.hpp"

#include <fmt/format.h>

#include "lib/base/text.hpp"
#include "lib/io/paths.hpp"
#include "ops/sources/file_format.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {

std::optional<tfds_format::Folder> find_tfds(const std::vector<std::string>& records,
                                             const std::string& split) {
  if (records.size() == 1 && (!split.empty() || tfds_format::Folder::is_at(records.front()))) {
    return tfds_format::Folder(records.front());
  }
  if (split.empty()) return {};
  throw terminal::UsageError("--split is for one folder that TFDS has prepared");
}

std::vector<tfds_format::Leaf> readable_features(const tfds_format::Folder& folder) {
  std::vector<tfds_format::Leaf> leaves;
  for (const tfds_format::Leaf& leaf : folder.all_features()) {
    if (leaf.problem.empty()) {
      leaves.push_back(leaf);
    } else {
      terminal::print_note(fmt::format("warning: the feature {} is left out: {}",
                                       in_quotes(leaf.name), leaf.problem));
    }
  }
  return leaves;
}

Inputs::Inputs(const std::vector<std::string>& records, const std::string& split)
    : tfds(find_tfds(records, split)),
      slices(tfds ? tfds->slices(split.empty() ? "all" : split)
                  : std::vector<tfds_format::ShardSlice>()),
      files(tfds ? tfds->find_shards(slices) : find_files(records)) {}

std::int64_t Inputs::scan(const Scanner::OnRecord& on_record) const {
  Scanner scanner(files);
  std::int64_t records = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto show = [&](std::string_view payload, const Origin& origin) {
      if (tfds && (origin.record < slices[i].first || origin.record >= slices[i].end)) return;
      ++records;
      if (on_record) on_record(payload, origin);
    };
    check_count(i, scanner.scan_next(show, [](const RecordFault& fault) { throw fault; }));
  }
  return records;
}

void Inputs::check_count(std::size_t file, std::int64_t records) const {
  if (!tfds) return;
  const std::int64_t listed = slices[file].split->shard_lengths[slices[file].shard];
  FilePart{.file = files[file], .records = RecordRange{0, listed, listed}}.range_within(records);
}

}  // namespace headrace::recordtool
