#include <map>
#include <string>

#include "recordtool/commands.hpp"
#include "terminal/command_line.hpp"

namespace headrace::recordtool {
namespace {

using terminal::CommandLine;
using terminal::number_in;

void add_records(CLI::App& flags, std::vector<std::string>& records) {
  flags.add_option("RECORDS", records, "TFRecord files, globs, folders or NAME@N")
      ->required()
      ->type_name("");
}

void add_json(CLI::App& flags, bool& json) {
  flags.add_flag("--json", json, "Print the result as one JSON object");
}

template <class Target, class Choice>
void add_choice(CLI::App& flags, const std::string& name, Target& target,
                const std::map<std::string, Choice>& choices, const std::string& help) {
  const auto choose = [&target, choices](const std::string& word) { target = choices.at(word); };
  std::string words;
  for (const auto& [word, choice] : choices) words += (words.empty() ? "" : "|") + word;
  flags.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(choices))
      ->option_text(words);
}

void add_compression(CLI::App& flags, Compression& compression) {
  const std::map<std::string, Compression> choices{
      {"none", Compression::none}, {"gzip", Compression::gzip}, {"zlib", Compression::zlib}};
  add_choice(flags, "--compression", compression, choices,
             "Of what is written (default: none, which alone can be indexed)");
}

void define_convert(CommandLine& line) {
  auto [flags, options] =
      line.add("convert", "Pack images and their .gt.txt or .txt files into TFRecord shards",
               "recordtool convert scans/ -o data/ --valid-fraction 0.1", convert);
  flags.add_option("INPUT_DIR", options.input, "Searched with its subfolders")
      ->required()
      ->type_name("");
  flags.add_option("-o,--output", options.output, "A new or empty folder for the shards")
      ->required()
      ->type_name("OUT_DIR");
  flags.add_option("--shards", options.shards, "Files to write (default: one for each 128 MB)")
      ->transform(number_in<std::int64_t>(1, 99'999));
  add_compression(flags, options.compression);
  flags.add_option("--height", options.height, "Scale each image to this height, and store a PNG")
      ->transform(number_in<std::int64_t>(1, 65'535));
  flags
      .add_option("--valid-fraction", options.valid_fraction,
                  "Split by name into OUT_DIR/train and OUT_DIR/valid, which gets about this share")
      ->transform(number_in(0.0, 1.0));
  flags.add_option("--seed", options.seed, "Decides the order, but not the split (default: 0)")
      ->transform(number_in<std::uint64_t>(0));
  flags.add_option("--encoding", options.encoding,
                   "Of the transcriptions, such as windows-1252 or UTF-16 (default: UTF-8)");
  flags.add_flag("--skip-bad", options.skip_bad, "List and leave out files that cannot be read");
  flags.add_flag("--force", options.force,
                 "Write to a folder that is not empty, and replace the shards in it");
  add_json(flags, options.json);
}

void define_inspect(CommandLine& line) {
  auto [flags, options] =
      line.add("inspect", "Show each feature's type, shape and values in the first batches",
               "recordtool inspect data/train --batch 8 --shuffle 1000 --decode", inspect);
  add_records(flags, options.records);
  flags.add_option("--batch", options.batch, "Records in a batch (default: 4)")
      ->transform(number_in<std::int64_t>(1, 10'000));
  flags.add_option("--batches", options.batches, "Batches to show (default: 2)")
      ->transform(number_in<std::int64_t>(1, 1'000'000));
  flags
      .add_option("--shuffle", options.shuffle, "Shuffle first, with a buffer of this many records")
      ->transform(number_in<std::int64_t>(0));
  flags.add_option("--seed", options.seed, "Of the shuffle (default: 0)")
      ->transform(number_in<std::uint64_t>(0));
  flags.add_flag("--decode", options.decode, "Decode the features that hold a PNG or JPEG image");
  add_json(flags, options.json);
}

void define_cat(CommandLine& line) {
  auto [flags, options] = line.add("cat", "Print each record as a line of protobuf's JSON",
                                   "recordtool cat data/train | head -n 3", cat);
  add_records(flags, options.records);
  const std::map<std::string, Message> choices{
      {"example", Message::example}, {"sequence", Message::sequence}, {"bytes", Message::bytes}};
  add_choice(flags, "--message", options.message, choices,
             "What the records hold (default: example or sequence, as the first one does)");
}

void define_count(CommandLine& line) {
  auto [flags, options] = line.add("count", "Print the number of records",
                                   "recordtool count data/train 'more/*.tfrecord'", count);
  add_records(flags, options.records);
  add_json(flags, options.json);
}

void define_verify(CommandLine& line) {
  auto [flags, options] = line.add("verify", "List every damaged place, and exit 1 if there is one",
                                   "recordtool verify data/train", verify);
  add_records(flags, options.records);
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
  add_json(flags, options.json);
}

void define_commands(CommandLine& line) {
  define_convert(line);
  define_inspect(line);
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
