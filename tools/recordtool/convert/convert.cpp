#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <memory>
#include <span>
#include <utility>

#include "lib/base/progress.hpp"
#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "recordtool/convert/class_list.hpp"
#include "recordtool/convert/cut_pages.hpp"
#include "recordtool/convert/layouts.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/convert/options.hpp"
#include "recordtool/convert/output_folder.hpp"
#include "recordtool/convert/plan.hpp"
#include "recordtool/convert/report.hpp"
#include "recordtool/convert/shard_writer.hpp"
#include "recordtool/text/text_file.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

// It decides which shard a record is in, so it never follows the number of CPUs.
constexpr std::int64_t shards_at_once = 8;

// Yields the record of each sample in order. A pipeline makes them in parallel, a bounded way
// ahead.
class RecordMaker {
 public:
  RecordMaker(std::span<const Sample> samples, const ConvertOptions& options, const File* spool)
      : pipeline_(range(std::ssize(samples))
                      .map([samples, &options, spool](Element& row) {
                        MadeRecord made =
                            make_record(samples[row[0].item<std::int64_t>()], options, spool);
                        row.set("record", std::move(made.record));
                        row.set("file", std::move(made.remark.file));
                        row.set("reason", std::move(made.remark.reason));
                      })
                      .iterate()) {}

  MadeRecord next() {
    pipeline_.next(row_);
    const auto take = [&](std::string_view field) {
      return std::move(row_[field].values<std::string>()[0]);
    };
    return {take("record"), {take("file"), take("reason")}};
  }

 private:
  Pipeline pipeline_;
  Element row_;
};

class Conversion {
 public:
  explicit Conversion(const ConvertOptions& options) : options_(options), report_(options) {}

  void run() {
    Listing listing = find_samples(options_);
    OutputFolder output(options_.output, options_.force);
    if (!listing.pages.empty()) spool_ = cut_pages(listing, options_, output.scratch_path());
    report_.found(listing);
    if (!options_.skip_bad) bad_ = std::ssize(listing.bad_files);
    if (listing.samples.empty()) refuse_all_bad();
    if (!listing.classes.empty()) output.stage_class_list(class_list_text(listing.classes));

    // The shards are balanced, so their records must be counted before the first is written.
    if (options_.skip_bad) drop_bad(listing.samples);
    total_ = std::ssize(listing.samples);
    const std::vector<Part> parts =
        plan_parts(std::move(listing.samples), listing.splits, options_);
    for (const Part& part : parts) output.stage(part.name);
    output.check_class_list();
    for (const Part& part : parts) write_part(part, output.staged(part.name));
    report_.print_notes();
    if (bad_ > 0) {
      throw Error(
          fmt::format("nothing was written, because of {}. Mend or remove what is listed "
                      "above, or give --skip-bad.",
                      counted(bad_, "bad file")));
    }
    spool_.reset();
    const std::vector<std::string> strangers = output.publish();
    if (!strangers.empty()) {
      report_.warn(fmt::format("left beside the shards: {}", quoted_list(strangers)));
    }
    bar_.clear();
    report_.print_summary();
  }

 private:
  [[noreturn]] static void refuse_all_bad() {
    throw Error("nothing was written, because every image has a bad file.");
  }

  void drop_bad(std::vector<Sample>& samples) {
    std::vector<Sample> good;
    {
      terminal::ProgressBar bar("images");
      RecordMaker maker(samples, options_, spool_.get());
      for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
        const MadeRecord made = maker.next();
        if (made.record.empty()) {
          report_.bad_file(made.remark);
        } else {
          good.push_back(samples[i]);
        }
        bar.update(i + 1, std::ssize(samples), "checking");
      }
    }
    report_.print_notes();
    if (good.empty()) refuse_all_bad();
    samples = std::move(good);
  }

  void write_part(const Part& part, const std::filesystem::path& folder) {
    if (part.shards < options_.shards) {
      report_.warn(fmt::format("{} can fill only {}", counted(std::ssize(part.samples), "record"),
                               counted(part.shards, "shard")));
    }
    RecordMaker maker(part.samples, options_, spool_.get());
    for (std::int64_t first = 0; first < part.shards; first += shards_at_once) {
      write_shards(maker, part, first, folder);
    }
    std::int64_t bytes = 0;
    for (std::int64_t shard = 0; shard < part.shards; ++shard) {
      const std::filesystem::path path = folder / shard_name(shard, part.shards);
      bytes += static_cast<std::int64_t>(std::filesystem::file_size(path));
    }
    report_.wrote(part.name, std::ssize(part.samples), part.shards, bytes);
  }

  // Deals records in turn to the shards from `first` on. After a bad file it writes no more but
  // reads on, so that one run lists them all.
  void write_shards(RecordMaker& maker, const Part& part, std::int64_t first,
                    const std::filesystem::path& folder) {
    std::deque<ShardWriter> writers;
    std::int64_t records = 0;
    for (std::int64_t shard = first; shard < std::min(first + shards_at_once, part.shards);
         ++shard) {
      writers.emplace_back(folder / shard_name(shard, part.shards), options_.compression);
      records += part.records_in(shard);
    }
    for (std::int64_t i = 0; i < records; ++i) {
      MadeRecord made = maker.next();
      if (made.record.empty()) {
        report_.bad_file(made.remark);
        ++bad_;
      } else if (!made.remark.reason.empty()) {
        report_.warn(made.remark);
      }
      if (bad_ == 0) writers[i % std::ssize(writers)].write(std::move(made.record));
      bar_.update(++done_, total_, bad_ == 0 ? "writing" : "checking");
    }
    for (ShardWriter& writer : writers) writer.flush();
    for (ShardWriter& writer : writers) writer.close();
  }

  const ConvertOptions& options_;
  ConvertReport report_;
  std::unique_ptr<File> spool_;  // The lines that were cut from pages.
  terminal::ProgressBar bar_{"images"};
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
  std::int64_t bad_ = 0;
};

}  // namespace

int convert(const ConvertOptions& options) {
  if (options.valid_fraction >= 1) {
    throw terminal::UsageError("--valid-fraction must be below 1, to leave something to train on");
  }
  const bool rules_out_classes =
      options.labels_are_classes == false || (options.layout && options.layout != Layout::classes);
  if (rules_out_classes && !options.classes.empty()) {
    throw terminal::UsageError("--classes needs class folders, or labels that are classes");
  }
  if (options.page_format &&
      (options.layout.value_or(Layout::pages) != Layout::pages || !options.classes.empty())) {
    throw terminal::UsageError("--xml is for --layout pages alone");
  }
  check_can_write_to(options.output);
  for (const std::string& path : {options.input, options.labels, options.classes}) {
    if (!is_url(path)) continue;
    throw Error({}, "images and labels must be on a disk. Download them first.", {.file = path});
  }
  decode_text("", options.encoding);  // An unknown encoding is refused before any work.
  Conversion(options).run();
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
