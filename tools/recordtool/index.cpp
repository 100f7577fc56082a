#include "record/framing/index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <headrace/error.hpp>
#include <string>

#include "lib/base/progress.hpp"
#include "lib/base/text.hpp"
#include "record/framing/reader.hpp"
#include "record/steps/cache.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/inputs.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

namespace {

bool has_episodes(const Inputs& inputs) {
  const auto is_in_steps = [](const tfds_format::Leaf& leaf) { return leaf.sequence == "steps"; };
  return inputs.tfds && std::ranges::any_of(inputs.tfds->all_features(), is_in_steps);
}

int index_steps(const Inputs& inputs, const IndexOptions& options) {
  std::atomic<std::int64_t> episodes = 0;
  step_index::find_or_make(inputs.files, [&](std::size_t file, const step_index::Header& header) {
    inputs.check_count(file, header.records_size());
    episodes += header.records_size();
  });
  if (options.json) {
    print_json({{"records", episodes.load()}, {"files", inputs.files.size()}});
  } else {
    terminal::print_line(fmt::format(
        "Indexed the steps of {} in {}, and kept that in {}", counted(episodes, "episode"),
        counted(std::ssize(inputs.files), "file"), printable(step_index::cache_folder())));
  }
  return terminal::exit_done;
}

int index_records(const std::vector<SourceFile>& files, const IndexOptions& options) {
  terminal::ProgressBar bar("files");
  std::int64_t records = 0;
  std::int64_t indexed = 0;
  for (std::int64_t i = 0; i < std::ssize(files); ++i) {
    bar.update(i, std::ssize(files));
    try {
      const Offsets offsets = build_index(files[i]);
      write_index(files[i].path(), offsets);
      records += std::ssize(offsets) - 1;
      ++indexed;
    } catch (const Error& error) {
      terminal::print_note(fmt::format("error: {}", error.what()));  // The others still get one.
    }
  }
  bar.clear();

  if (options.json) {
    print_json({{"records", records}, {"files", indexed}});
  } else {
    terminal::print_line(
        fmt::format("Indexed {} in {}", counted(records, "record"), counted(indexed, "file")));
  }
  return indexed == std::ssize(files) ? terminal::exit_done : terminal::exit_failure;
}

}  // namespace

int index(const IndexOptions& options) {
  const Inputs inputs(options.records, options.split);
  if (options.steps || has_episodes(inputs)) return index_steps(inputs, options);
  for (const std::string& pattern : options.records) check_can_write_to(pattern);
  return index_records(inputs.files, options);
}

}  // namespace headrace::recordtool
