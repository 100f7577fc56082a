#include <fmt/core.h>

#include <filesystem>
#include <headrace/headrace.hpp>
#include <span>
#include <utility>

#include "lib/text.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/convert/output_folder.hpp"
#include "recordtool/convert/paired_files.hpp"
#include "recordtool/convert/plan.hpp"
#include "recordtool/convert/report.hpp"
#include "recordtool/unicode.hpp"
#include "terminal/console.hpp"
#include "terminal/progress.hpp"

namespace headrace::recordtool {
namespace {

// Yields the record of each sample in order. A pipeline makes them in parallel, a bounded way
// ahead.
class RecordMaker {
 public:
  RecordMaker(std::span<const Sample> samples, const ConvertOptions& options)
      : pipeline_(range(std::ssize(samples))
                      .map([samples, &options](Element& row) {
                        MadeRecord made =
                            make_record(samples[row[0].item<std::int64_t>()], options);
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
    Listing listing = find_paired_files(options_.input);
    require_samples(listing);
    OutputFolder output(options_.output, options_.force);
    report_.found(listing);

    // The shards are balanced, so their records must be counted before the first is written.
    if (options_.skip_bad) drop_bad(listing.samples);
    total_ = std::ssize(listing.samples);
    for (const Part& part : plan_parts(std::move(listing.samples), options_)) {
      write_part(part, output.stage(part.name));
    }
    if (bad_ > 0) {
      throw Error(
          fmt::format("nothing was written, because of {}. Mend or remove what is listed "
                      "above, or give --skip-bad.",
                      counted(bad_, "bad file")));
    }
    const std::vector<std::string> strangers = output.publish();
    if (!strangers.empty()) {
      report_.warn(fmt::format("left beside the shards: {}", quoted_list(strangers)));
    }
    bar_.clear();
    report_.print_summary();
  }

 private:
  void require_samples(const Listing& listing) const {
    if (!listing.samples.empty()) return;
    throw Error(fmt::format(
        "{}: found no image with a transcription beside it, such as x.png with x.gt.txt or x.txt. "
        "Images without one: {}. Text files without an image: {}.",
        printable(options_.input), quoted_list(listing.images_without_label),
        quoted_list(listing.labels_without_image)));
  }

  void drop_bad(std::vector<Sample>& samples) {
    std::vector<Sample> good;
    {
      terminal::ProgressBar bar("images");
      RecordMaker maker(samples, options_);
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
    if (good.empty()) throw Error("nothing was written, because every image has a bad file.");
    samples = std::move(good);
  }

  void write_part(const Part& part, const std::filesystem::path& folder) {
    if (part.shards < options_.shards) {
      report_.warn(fmt::format("{} can fill only {}", counted(std::ssize(part.samples), "record"),
                               counted(part.shards, "shard")));
    }
    RecordMaker maker(part.samples, options_);
    std::int64_t bytes = 0;
    for (std::int64_t shard = 0; shard < part.shards; ++shard) {
      const std::filesystem::path path = folder / shard_name(shard, part.shards);
      write_shard(maker, part.records_in(shard), path);
      bytes += static_cast<std::int64_t>(std::filesystem::file_size(path));
    }
    report_.wrote(part.name, std::ssize(part.samples), part.shards, bytes);
  }

  // After a bad file it writes no more but reads on, so that one run lists them all.
  void write_shard(RecordMaker& maker, std::int64_t records, const std::string& path) {
    RecordWriter writer(path, {.compression = options_.compression,
                               .index = options_.compression == Compression::none});
    for (std::int64_t i = 0; i < records; ++i) {
      const MadeRecord made = maker.next();
      if (made.record.empty()) {
        report_.bad_file(made.remark);
        ++bad_;
      } else if (!made.remark.reason.empty()) {
        report_.warn(made.remark);
      }
      if (bad_ == 0) writer.write(made.record);
      bar_.update(++done_, total_, bad_ == 0 ? "writing" : "checking");
    }
    writer.close();
  }

  const ConvertOptions& options_;
  ConvertReport report_;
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
  to_utf8("", options.encoding);  // An unknown encoding is refused before any work.
  Conversion(options).run();
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
