#include <fmt/format.h>

#include <string>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "lib/io/paths.hpp"
#include "record/framing/index.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/scanner.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {
namespace {

// It is no fault, because the library passes over such an index. Other readers may trust it.
void warn_of_stale_indexes(const std::vector<SourceFile>& files) {
  std::vector<std::string> stale(files.size());
  for_each_file(files, [&](std::size_t i) {
    if (files[i].index() && !read_index(files[i])) stale[i] = index_path(files[i].name());
  });
  std::erase(stale, "");
  for (const std::string& index : stale) {
    terminal::print_note(
        fmt::format("warning: {}: the index does not fit its file. `recordtool index` "
                    "renews it.",
                    printable(index)));
  }
}

}  // namespace

int verify(const ReadOptions& options) {
  const std::vector<SourceFile> files = find_files(options.records);
  Scanner scanner(files);
  std::int64_t records = 0;
  std::int64_t faults = 0;
  std::vector<SourceFile> sound_files;
  Json listed = Json::array();
  for (const SourceFile& file : files) {
    const std::int64_t faults_before = faults;
    records += scanner.scan_next(nullptr, [&](const RecordFault& fault) {
      ++faults;
      if (options.json) {
        listed.push_back(fault_as_json(fault));
      } else {
        terminal::print_line(
            fmt::format("{}: {}", printable(fault.origin().file), describe_fault(fault)));
      }
    });
    if (faults == faults_before) sound_files.push_back(file);
  }
  warn_of_stale_indexes(sound_files);

  if (options.json) {
    print_json({{"records", records}, {"faults", std::move(listed)}});
  } else {
    terminal::print_line(fmt::format("{} in {}, {}", counted(records, "intact record"),
                                     counted(std::ssize(files), "file"), counted(faults, "fault")));
    if (faults > 0 && records > 0) {
      terminal::print_line("`recordtool repair FILE -o NEW_FILE` saves a file's intact records.");
    }
  }
  return faults == 0 ? terminal::exit_done : terminal::exit_failure;
}

}  // namespace headrace::recordtool
