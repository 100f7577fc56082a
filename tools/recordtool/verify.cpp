#include <fmt/format.h>

#include <string>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "record/framing/index.hpp"
#include "record/tfds/parser.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/inputs.hpp"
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

class Faults {
 public:
  explicit Faults(bool as_json) : as_json_(as_json) {}

  void add(const RecordFault& fault) {
    ++damaged_places;
    add(fault_as_json(fault),
        fmt::format("{}: {}", printable(fault.origin().file), describe_fault(fault)));
  }

  /// Runs a check against what a TFDS folder says of itself.
  template <class Check>
  void check(std::string_view kind, const Origin& origin, Check check) {
    try {
      check();
    } catch (const Error& error) {
      add({{"file", origin.file},
           {"record", origin.record},
           {"offset", origin.offset},
           {"kind", kind},
           {"reason", error.reason()}},
          Error("", error.reason(), origin).what());
    }
  }

  std::int64_t count = 0;
  std::int64_t damaged_places = 0;
  Json listed = Json::array();

 private:
  void add(Json fault, const std::string& line) {
    ++count;
    as_json_ ? listed.push_back(std::move(fault)) : terminal::print_line(line);
  }

  bool as_json_;
};

}  // namespace

int verify(const ReadOptions& options) {
  const Inputs inputs(options.records, options.split);
  const std::vector<SourceFile>& files = inputs.files;
  Faults faults(options.json);
  Scanner::OnRecord check_features;
  if (inputs.tfds) {
    check_features = [&faults, parser = tfds_format::Parser(readable_features(*inputs.tfds)),
                      row = Element()](std::string_view record, const Origin& origin) mutable {
      faults.check("wrong_features", origin, [&] { parser.parse(record, row); });
    };
  }
  Scanner scanner(files);
  std::int64_t records = 0;
  std::vector<SourceFile> sound_files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::int64_t damage_before = faults.damaged_places;
    const std::int64_t in_file =
        scanner.scan_next(check_features, [&](const RecordFault& fault) { faults.add(fault); });
    records += in_file;
    if (faults.damaged_places > damage_before) continue;
    sound_files.push_back(files[i]);
    faults.check("wrong_count", {.file = files[i].name()}, [&] { inputs.check_count(i, in_file); });
  }
  warn_of_stale_indexes(sound_files);

  if (options.json) {
    print_json({{"records", records}, {"faults", std::move(faults.listed)}});
  } else {
    terminal::print_line(fmt::format("{} in {}, {}", counted(records, "intact record"),
                                     counted(std::ssize(files), "file"),
                                     counted(faults.count, "fault")));
    if (faults.damaged_places > 0 && records > 0) {
      terminal::print_line("`recordtool repair FILE -o NEW_FILE` saves a file's intact records.");
    }
  }
  return faults.count == 0 ? terminal::exit_done : terminal::exit_failure;
}

}  // namespace headrace::recordtool
