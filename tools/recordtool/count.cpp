#include <fmt/format.h>

#include <map>
#include <string>

#include "lib/base/text.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/inputs.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

// An index would be quicker, but would count records that cannot be read.
int count(const ReadOptions& options) {
  const Inputs inputs(options.records, options.split);
  const std::int64_t records = inputs.scan(nullptr);
  std::map<std::string, std::int64_t> splits;
  for (const tfds_format::ShardSlice& slice : inputs.slices) {
    splits[slice.split->name] += slice.end - slice.first;
  }

  if (options.json) {
    Json result{{"records", records}};
    if (inputs.tfds) result["splits"] = splits;
    print_json(result);
  } else if (splits.size() > 1 && options.split.empty()) {
    for (const auto& [name, in_split] : splits) {
      terminal::print_line(fmt::format("{}\t{}", in_split, printable(name)));
    }
  } else {
    terminal::print_line(std::to_string(records));
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
