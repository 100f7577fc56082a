#include "record/framing/index.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>
#include <string>

#include "lib/base/progress.hpp"
#include "lib/base/text.hpp"
#include "lib/io/paths.hpp"
#include "record/framing/reader.hpp"
#include "recordtool/commands.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

int index(const ReadOptions& options) {
  for (const std::string& pattern : options.records) check_can_write_to(pattern);
  const std::vector<SourceFile> files = find_files(options.records);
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

}  // namespace headrace::recordtool
