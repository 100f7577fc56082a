#include <string>

#include "recordtool/commands.hpp"
#include "recordtool/convert/options.hpp"
#include "terminal/command_line.hpp"

namespace headrace::recordtool {
namespace {

using terminal::add_choice;
using terminal::CommandLine;
using terminal::number_in;

void add_records(CLI::App& flags, std::vector<std::string>& records) {
  flags.add_option("RECORDS", records, "TFRecord files, globs, folders or NAME@N, or their URLs")
      ->required()
      ->type_name("");
}

void add_split(CLI::App& flags, std::string& split) {
  flags.add_option("--split", split, "Of a TFDS folder, such as test or 'train[:10%]'");
}

void add_json(CLI::App& flags, bool& json) {
  flags.add_flag("--json", json, "Print the result as one JSON object");
}

CLI::Option* add_shuffle(CLI::App& flags, std::int64_t& buffer_size) {
  return flags
      .add_option("--shuffle", buffer_size, "Shuffle first, with a buffer of this many records")
      ->transform(number_in<std::int64_t>(0));
}

void add_compression(CLI::App& flags, Compression& compression) {
  add_choice<Compression>(
      flags, "--compression", compression,
      "Of what is written (default: none, which alone can be indexed)",
      {{"none", Compression::none}, {"gzip", Compression::gzip}, {"zlib", Compression::zlib}});
}

std::string refuse_empty(const std::string& path) {
  return path.empty() ? "the path is empty" : "";
}

void add_labels(CLI::App& flags, ConvertOptions& options) {
  CLI::Option* file = flags
                          .add_option("--labels", options.labels,
                                      "CSV, TSV, lines of `name label`, or IAM's lines.txt. "
                                      "{split} stands for each split's name")
                          ->check(refuse_empty)
                          ->option_text("FILE");
  LabelFormat& format = options.label_format;
  for (CLI::Option* detail : {
           add_choice<bool>(flags, "--label-type", options.labels_are_classes,
                            "What a label is (default: text, unless --classes is given)",
                            {{"text", false}, {"class", true}}),
           flags
               .add_option("--name-column", format.name_column,
                           "A heading, or a number from 1 (default: the one that names images)")
               ->option_text("COLUMN"),
           flags
               .add_option("--label-column", format.label_column,
                           "The same (default: the one headed like a label, or the only other)")
               ->option_text("COLUMN"),
           add_choice<char>(flags, "--separator", format.separator,
                            "Between cells (default: the one that fits the images)",
                            {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}}),
           add_choice<bool>(flags, "--quotes", format.quoted,
                            "Around a table's cells (default: as the file shows)",
                            {{"strip", true}, {"keep", false}}),
       }) {
    detail->needs(file)->group("Label file");
  }
  file->group("Label file");
  add_choice<Layout>(
      flags, "--layout", options.layout,
      "Images with PAGE or ALTO, beside text files, in class folders, or alone (default: as found)",
      {{"pages", Layout::pages},
       {"pairs", Layout::pairs},
       {"classes", Layout::classes},
       {"images", Layout::images}})
      ->excludes(file);
  add_choice<pages::Format>(flags, "--xml", options.page_format,
                            "Which files of pages to read (default: both)",
                            {{"page", pages::Format::page}, {"alto", pages::Format::alto}})
      ->excludes(file);
  flags
      .add_option("--classes", options.classes,
                  "Number the classes by this list, such as an earlier classes.txt")
      ->check(refuse_empty)
      ->option_text("FILE");
}

void add_scaling(CLI::App& flags, ImageScaling& scaling) {
  CLI::Option* height = flags
                            .add_option("--height", scaling.height,
                                        "Scale each image to this height, and store a PNG")
                            ->transform(number_in<std::int64_t>(1, 65'535));
  CLI::Option* max_side =
      flags.add_option("--max-side", scaling.max_side, "Shrink each image that has a longer side")
          ->transform(number_in<std::int64_t>(1, 65'500))
          ->excludes(height);
  add_choice<Interpolation>(flags, "--method", scaling.method,
                            "How --max-side shrinks (default: bilinear, but nearest for masks)",
                            {{"bilinear", Interpolation::bilinear},
                             {"bicubic", Interpolation::bicubic},
                             {"nearest", Interpolation::nearest}})
      ->needs(max_side);
}

void define_convert(CommandLine& line) {
  auto [flags, options] =
      line.add("convert", "Pack images and their labels into TFRecord shards",
               "recordtool convert scans/ -o data/ --valid-fraction 0.1\n"
               "  recordtool convert photos/ -o data/ --labels photos.csv --label-type class",
               convert);
  flags.add_option("INPUT_DIR", options.input, "Searched with its subfolders")
      ->required()
      ->type_name("");
  flags.add_option("-o,--output", options.output, "A new or empty folder for the shards")
      ->required()
      ->type_name("OUT_DIR");
  add_choice<bool>(flags, "--splits", options.folders_are_splits,
                   "Whether INPUT_DIR's folders are splits (default: if named like train and val)",
                   {{"folders", true}, {"none", false}});
  add_labels(flags, options);
  flags.add_option("--shards", options.shards, "Files to write (default: one for each 128 MB)")
      ->transform(number_in<std::int64_t>(1, 99'999));
  add_compression(flags, options.compression);
  add_scaling(flags, options.scaling);
  flags
      .add_option("--valid-fraction", options.valid_fraction,
                  "Split by name into OUT_DIR/train and OUT_DIR/valid, which gets about this share")
      ->transform(number_in(0.0, 1.0));
  flags.add_option("--seed", options.seed, "Decides the order, but not the split (default: 0)")
      ->transform(number_in<std::uint64_t>(0));
  flags.add_option("--encoding", options.encoding,
                   "Of the labels, such as windows-1252 or UTF-16 (default: UTF-8)");
  flags.add_flag("--skip-bad", options.skip_bad, "List and leave out files that cannot be read");
  flags.add_flag("--force", options.force,
                 "Write to a folder that is not empty, and replace the shards in it");
  add_json(flags, options.json);
}

void add_sheet(CLI::App& flags, InspectOptions& options) {
  CLI::Option* file =
      flags
          .add_option("--sheet", options.sheet,
                      "Draw the first batch, with its labels, boxes, masks and padding")
          ->type_name("OUT.png");
  sheet::Options& keys = options.sheet_options;
  for (CLI::Option* key : {
           flags
               .add_option("--image-key", keys.images,
                           "The feature to draw. Repeat it for several (default: as found)")
               ->allow_extra_args(false),
           flags.add_option("--text-key", keys.text,
                            "The feature to write under it (default: as found)"),
           flags.add_option("--boxes-key", keys.boxes,
                            "Its boxes, as ymin, xmin, ymax, xmax (default: as found)"),
           flags.add_option("--box-labels-key", keys.box_labels,
                            "The label of each box (default: as found)"),
           flags.add_option("--masks-key", keys.masks, "Its mask or masks (default: as found)"),
       }) {
    key->needs(file)->option_text("NAME");
  }
}

void define_inspect(CommandLine& line) {
  auto [flags, options] = line.add(
      "inspect", "Show each feature's type, shape and values in the first batches",
      "recordtool inspect data/train --batch 8 --shuffle 1000 --decode --sheet batch.png", inspect);
  add_records(flags, options.records);
  add_split(flags, options.split);
  flags.add_option("--batch", options.batch, "Records in a batch (default: 4)")
      ->transform(number_in<std::int64_t>(1, 10'000));
  flags.add_option("--batches", options.batches, "Batches to show (default: 2)")
      ->transform(number_in<std::int64_t>(1, 1'000'000));
  CLI::Option* shuffle = add_shuffle(flags, options.shuffle);
  flags.add_option("--seed", options.seed, "Of the shuffle (default: 0)")
      ->transform(number_in<std::uint64_t>(0));
  flags
      .add_option("--start", options.start, "Jump to this record, counted from 0 across the files")
      ->transform(number_in<std::int64_t>(0))
      ->excludes(shuffle);
  flags.add_flag("--decode", options.decode, "Decode the features that hold an image");
  add_sheet(flags, options);
  add_json(flags, options.json);
}

void define_cat(CommandLine& line) {
  auto [flags, options] = line.add("cat", "Print each record as a line of protobuf's JSON",
                                   "recordtool cat data/train | head -n 3", cat);
  add_records(flags, options.records);
  add_choice<Message>(
      flags, "--message", options.message,
      "What the records hold (default: example or sequence, as the first one does)",
      {{"example", Message::example}, {"sequence", Message::sequence}, {"bytes", Message::bytes}});
}

void define_count(CommandLine& line) {
  auto [flags, options] = line.add("count", "Print the number of records",
                                   "recordtool count data/train 'more/*.tfrecord'", count);
  add_records(flags, options.records);
  add_split(flags, options.split);
  add_json(flags, options.json);
}

void define_verify(CommandLine& line) {
  auto [flags, options] = line.add("verify", "List every damaged place, and exit 1 if there is one",
                                   "recordtool verify data/train", verify);
  add_records(flags, options.records);
  add_split(flags, options.split);
  add_json(flags, options.json);
}

void define_repair(CommandLine& line) {
  auto [flags, options] =
      line.add("repair", "Copy the intact records of a damaged file to a new one",
               "recordtool repair cut.tfrecord -o saved.tfrecord", repair);
  flags.add_option("FILE", options.input, "The damaged file, which is left as it is")
      ->required()
      ->type_name("");
  flags.add_option("-o,--output", options.output, "The new file")
      ->required()
      ->type_name("OUT_FILE");
  add_compression(flags, options.compression);
  flags.add_flag("--force", options.force, "Replace OUT_FILE if it exists");
  add_json(flags, options.json);
}

void define_index(CommandLine& line) {
  auto [flags, options] = line.add("index", "Write FILE.idx beside each file, for random access",
                                   "recordtool index data/train", index);
  add_records(flags, options.records);
  add_split(flags, options.split);
  flags.add_flag(
      "--steps", options.steps,
      "Index the steps of episodes instead, in the cache folder (default: for TFDS episodes)");
  add_json(flags, options.json);
}

void define_stats(CommandLine& line) {
  auto [flags, options] =
      line.add("stats", "Sum up each feature: sizes, missing values, classes and rare characters",
               "recordtool stats data/train", stats);
  add_records(flags, options.records);
  add_split(flags, options.split);
  add_json(flags, options.json);
}

void define_profile(CommandLine& line) {
  auto [flags, options] =
      line.add("profile", "Read, parse, decode and batch, and show where the time goes",
               "recordtool profile data/train --batch 64 --threads 4", profile);
  add_records(flags, options.records);
  flags.add_option("--batch", options.batch, "Records in a batch (default: 32)")
      ->transform(number_in<std::int64_t>(1, 100'000));
  add_shuffle(flags, options.shuffle);
  flags.add_option("--threads", options.threads, "Background threads (default: one for each CPU)")
      ->transform(number_in(1, 1024));
  flags.add_option("--seconds", options.seconds, "How long to run (default: 2)")
      ->transform(number_in(0.01, 86'400.0));
  add_json(flags, options.json);
}

void define_commands(CommandLine& line) {
  define_convert(line);
  define_inspect(line);
  define_stats(line);
  define_profile(line);
  define_cat(line);
  define_count(line);
  define_verify(line);
  define_repair(line);
  define_index(line);
}

}  // namespace
}  // namespace headrace::recordtool

int main(int argc, char** argv) {
  return headrace::terminal::CommandLine::run("recordtool", "Make, show and mend TFRecord files.",
                                              argc, argv, headrace::recordtool::define_commands);
}
