#include <fmt/format.h>

#include <headrace/headrace.hpp>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "lib/io/paths.hpp"
#include "record/framing/index.hpp"
#include "record/framing/reader.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/inputs.hpp"
#include "recordtool/inspect/batch_view.hpp"
#include "recordtool/inspect/print_batch.hpp"
#include "recordtool/inspect/sheet_row.hpp"
#include "recordtool/inspect/tfds_rows.hpp"
#include "recordtool/text/file_names.hpp"
#include "sheet/sheet.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

// Leaves `reader` at record `start` of its file, or at its end, and returns how many it passed.
std::int64_t pass_records(const SourceFile& file, std::int64_t start,
                          std::optional<RecordReader>& reader) {
  if (const std::optional<Offsets> offsets = start > 0 ? read_index(file) : std::nullopt) {
    const std::int64_t passed = std::min(start, std::ssize(*offsets) - 1);
    reader.emplace(file, passed, (*offsets)[passed]);
    return passed;
  }
  reader.emplace(file);
  while (reader->next_record() < start) {
    try {
      if (!reader->next()) break;
    } catch (const RecordFault& fault) {
      terminal::print_note(fmt::format(
          "warning: {}: record {} is damaged, and counts as {}", printable(fault.origin().file),
          with_commas(fault.origin().record), with_commas(fault.loss().records)));
    }
  }
  return std::min(reader->next_record(), start);
}

// Takes from `files` the first ones whose indexes put them wholly before record `start`, and
// returns their records' count. It asks for many URLs' indexes at a time.
std::int64_t pass_indexed_urls(std::span<const SourceFile>& files, std::int64_t start) {
  std::int64_t passed = 0;
  while (!files.empty() && files.front().is_remote()) {
    const auto some = files.first(std::min<std::size_t>(files.size(), 64));
    std::vector<std::int64_t> counts(some.size(), INT64_MAX);
    for_each_file(some, [&](std::size_t i) {
      if (const auto offsets = read_index(some[i])) counts[i] = std::ssize(*offsets) - 1;
    });
    for (const std::int64_t count : counts) {
      if (count > start - passed) return passed;
      passed += count;
      files = files.subspan(1);
    }
  }
  return passed;
}

sheet::Options with_class_names(sheet::Options options,
                                const std::optional<tfds_format::Folder>& tfds) {
  if (tfds) options.class_names = tfds_info(tfds->path()).class_names;
  return options;
}

class Inspection {
 public:
  explicit Inspection(const InspectOptions& options)
      : options_(options),
        tfds_(find_tfds(options.records, options.split)),
        wanted_(options.batch * options.batches),
        batch_(options.decode),
        sheet_(with_class_names(options.sheet_options, tfds_)) {}

  void run() {
    try {
      if (tfds_) {
        read_tfds();
      } else {
        options_.start > 0 ? read_from_start() : read_pipeline();
      }
    } catch (const Error&) {
      show_batch();  // The records before a damaged one are worth seeing.
      throw;
    }
    show_batch();
    if (!options_.sheet.empty()) write_sheet();
    if (options_.json) {
      print_json({{"batches", std::move(batches_)}});
    } else if (shown_ == 0) {
      terminal::print_line("No records");
    }
  }

 private:
  void read_tfds() {
    for (const Element& row :
         tfds_rows(*tfds_, options_).take(wanted_).iterate({.seed = options_.seed})) {
      if (is_drawing()) sheet_.add(row, row.origin());
      batch_.add(row);
      if (batch_.size() == options_.batch) show_batch();
    }
  }

  bool is_drawing() const { return !options_.sheet.empty() && shown_ == 0; }

  void read_pipeline() {
    Dataset records = tfrecord(options_.records);
    if (options_.shuffle > 0) records = records.shuffle(options_.shuffle);
    for (const Element& row : records.take(wanted_).iterate({.seed = options_.seed})) {
      add(row["record"].item<std::string>(), row.origin());
    }
  }

  void read_from_start() {
    const std::vector<SourceFile> all_files = find_files(options_.records);
    std::span files(all_files);
    std::int64_t passed = pass_indexed_urls(files, options_.start);
    std::int64_t taken = 0;
    for (const SourceFile& file : files) {
      std::optional<RecordReader> reader;
      passed += pass_records(file, options_.start - passed, reader);
      while (const std::optional<std::string_view> record = reader->next()) {
        add(*record, reader->origin());
        if (++taken == wanted_) return;
      }
    }
    if (taken > 0) return;
    throw Error(fmt::format("--start {} is past the end: the files have {}, numbered from 0.",
                            options_.start, counted(passed, "record")));
  }

  void add(std::string_view record, const Origin& origin) {
    if (is_drawing()) sheet_.add(row_for_sheet(record), origin);
    batch_.add(record, origin);
    if (batch_.size() == options_.batch) show_batch();
  }

  void show_batch() {
    if (batch_.size() == 0) return;
    Json description = std::exchange(batch_, BatchView(options_.decode)).describe();
    ++shown_;
    if (options_.json) {
      batches_.push_back(std::move(description));
    } else {
      print_batch(shown_, description);
    }
  }

  void write_sheet() const {
    const std::string png = sheet_.png();
    NewFile file(options_.sheet, true);
    file.write(png);
    file.commit();
    if (options_.json) return;
    terminal::print_line();
    terminal::print_line(fmt::format("Drew batch 1 in {}", printable(options_.sheet)));
  }

  const InspectOptions& options_;
  std::optional<tfds_format::Folder> tfds_;
  std::int64_t wanted_;  // Records.
  BatchView batch_;
  std::int64_t shown_ = 0;  // Batches.
  Json batches_ = Json::array();
  sheet::Sheet sheet_;
};

}  // namespace

int inspect(const InspectOptions& options) {
  // If the name is forgotten, the flag takes a file of records for it.
  if (!options.sheet.empty() && !lower_case(options.sheet).ends_with(".png")) {
    throw terminal::UsageError(
        fmt::format("--sheet: {} does not end in .png", in_quotes(options.sheet)));
  }
  if (!options.sheet.empty() && options.batch > sheet::max_rows) {
    throw terminal::UsageError(fmt::format("--sheet draws a --batch of up to {}", sheet::max_rows));
  }
  check_can_write_to(options.sheet);
  Inspection(options).run();
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
