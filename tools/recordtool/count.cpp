#include <string>

#include "lib/io/paths.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/scanner.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

// An index would be quicker, but would count records that cannot be read.
int count(const ReadOptions& options) {
  const std::vector<SourceFile> files = find_files(options.records);
  Scanner scanner(files);
  std::int64_t records = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    records += scanner.scan_next(nullptr, [](const RecordFault& fault) { throw fault; });
  }
  if (options.json) {
    print_json({{"records", records}});
  } else {
    terminal::print_line(std::to_string(records));
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
