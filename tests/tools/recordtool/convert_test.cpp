#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/image/codec.hpp"
#include "png/writer.hpp"
#include "record/framing/index.hpp"
#include "record/framing/reader.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using Names = std::vector<std::string>;
using TextByImage = std::map<std::string, std::string>;
using namespace std::string_literals;

TextByImage texts_in(const Workspace& here, const std::string& folder) {
  const Names images = here.feature(folder, "image/filename");
  const Names texts = here.feature(folder, "image/text");
  TextByImage by_image;
  for (std::size_t i = 0; i < images.size(); ++i) by_image[images[i]] = texts[i];
  return by_image;
}

Element first_image_record(const std::string& folder) {
  const Dataset records = tfrecord(folder).parse_example({{"image/encoded", fixed<std::string>()},
                                                          {"image/format", fixed<std::string>()},
                                                          {"image/height", fixed<std::int64_t>()},
                                                          {"image/width", fixed<std::int64_t>()}});
  return *records.begin();
}

// Converts one image for each transcription, and returns the texts in the same order.
Names converted_texts(const Names& files, const std::string& flags = "") {
  const Workspace here;
  for (std::size_t i = 0; i < files.size(); ++i) {
    write_file(here / fmt::format("in/{:02}.png", i), line_png());
    write_file(here / fmt::format("in/{:02}.txt", i), files[i]);
  }
  here.output("convert in -o out " + flags);
  Names texts;
  for (const auto& [image, text] : texts_in(here, "out")) texts.push_back(text);
  return texts;
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "convert stores an image's own bytes, described by their content") {
  const std::string& jpeg = image_file("jpeg orientation 6").bytes;
  write_file(*this / "in/a.PNG", jpeg);
  write_file(*this / "in/a.txt", "text");
  CHECK_CONTAINS(output("convert in -o out"), "Wrote 1 record to out (1 shard, ");
  CHECK(first_image_record(*this / "out") == Element{{"image/encoded", jpeg},
                                                     {"image/format", "jpeg"},
                                                     {"image/height", std::int64_t{7}},
                                                     {"image/width", std::int64_t{3}}});
}

TEST_CASE_FIXTURE(Workspace, "convert pairs the names that OCR tools use, and passes over junk") {
  for (const char* image : {"a.png", "deep/er/b.bin.png", "c.JPG", "d.png", "e.1.png", "e.2.png",
                            "e\xcc\x81.png", "._a.png", ".ipynb_checkpoints/a.png"}) {
    write_file(*this / ("in/"s + image), line_png());
  }
  for (const char* file : {"a.gt.txt", "a.txt", "deep/er/b.gt.txt", "c.GT.TXT", "d.png.gt.txt",
                           "e.1.gt.txt", "e.2.gt.txt", "é.gt.txt", ".ipynb_checkpoints/a.txt",
                           ".DS_Store", "Thumbs.db", "__MACOSX/a.txt"}) {
    write_file(*this / ("in/"s + file), file);
  }
  const Outcome outcome = run("convert in -o out");
  CHECK(outcome.err == "");
  CHECK(texts_in(*this, "out") == TextByImage{{"a.png", "a.gt.txt"},
                                              {"deep/er/b.bin.png", "deep/er/b.gt.txt"},
                                              {"c.JPG", "c.GT.TXT"},
                                              {"d.png", "d.png.gt.txt"},
                                              {"e.1.png", "e.1.gt.txt"},
                                              {"e.2.png", "e.2.gt.txt"},
                                              {"é.png", "é.gt.txt"}});
}

TEST_CASE_FIXTURE(Workspace, "convert names each file that has no partner") {
  write_lines("in", 2);
  write_file(*this / "in/lone\x1b.png", line_png());
  write_file(*this / "in/sub/words.txt", "words");
  const Outcome outcome = run("convert in -o out --json");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.err, "in/lone\\x1b.png");
  CHECK_CONTAINS(outcome.err, "in/sub/words.txt");
  const auto report = nlohmann::json::parse(outcome.out);
  CHECK(report["records"] == 2);
  CHECK(report["images_without_label"] == Names{"lone\x1b.png"});
  CHECK(report["labels_without_image"] == Names{"sub/words.txt"});
}

TEST_CASE_FIXTURE(Workspace, "convert warns of what may not be meant") {
  write_lines("in", 3);
  write_file(*this / "in/0.gt.txt", "\n");
  write_file(*this / "in/1.gt.txt", "two\r\nlines");
  write_file(*this / "in/2.nrm.png", line_png());
  write_file(*this / "in/guess.png", line_png());
  write_file(*this / "in/guess.txt", "guess");
  std::filesystem::create_directory_symlink(".", *this / "in/loop");
  const Outcome outcome = run("convert in -o out --shards 9");
  for (const char* warning :
       {"0.gt.txt: the transcription is empty", "more than one line", "share a transcription",
        "1 image without a .gt.txt", "in/loop: a second way", "can fill only 5 shards"}) {
    CHECK_CONTAINS(outcome.err, warning);
  }
  CHECK(texts_in(*this, "out").at("1.png") == "two\nlines");
}

TEST_CASE("a transcription is the same however an editor saved it") {
  const Names saved{"Käſe",        "Käſe\n",        "Käſe\r\n", "Käſe\r", "\xef\xbb\xbfKäſe\r\n",
                    "\nKäſe \n\n", "Ka\xcc\x88ſe\n"};
  CHECK(converted_texts(saved) == Names(saved.size(), "Käſe"));
}

TEST_CASE("labels that other readers would interpret are kept exactly") {
  const Names labels{"007", "NA", "\"Hi,\" she said", "#1", "a\tb  c", "ﬁ²", "back\\slash"};
  CHECK(converted_texts(labels) == labels);
}

TEST_CASE("--encoding reads transcriptions that are not UTF-8") {
  CHECK(converted_texts({"K\xe4se \x80\r\n"}, "--encoding windows-1252") == Names{"Käse €"});
  CHECK(converted_texts({"\xff\xfeK\0\xe4\0\r\0\n\0"s}, "--encoding utf-16") == Names{"Kä"});
}

TEST_CASE_FIXTURE(Workspace, "convert lists every bad file, and skips them only when asked") {
  write_lines("in", 13);
  write_file(*this / "in/0.png", "");
  write_file(*this / "in/1.png", line_png().substr(0, 90));
  write_file(*this / "in/2.gt.txt", "K\xe4se");
  write_file(*this / "in/3.gt.txt", "K\0s\0"s);
  write_file(*this / "in/4.gt.txt", std::string(1'000'001, 'x'));
  std::filesystem::resize_file(*this / "in/6.png", 500'000'001);
  std::filesystem::remove(*this / "in/5.png");
  std::filesystem::create_symlink("nowhere", *this / "in/5.tif");

  const Outcome refused = run("convert in -o out");
  CHECK(refused.status == 1);
  for (const char* part :
       {"0.png: the image is empty", "1.png: cannot decode the PNG image: it is truncated",
        "2.gt.txt: it is not UTF-8 text in line 1. Name its encoding with --encoding",
        "3.gt.txt: it is not UTF-8", "4.gt.txt: it has", "5.tif: cannot open", "6.png: it has 500",
        "--skip-bad"}) {
    CHECK_CONTAINS(refused.err, part);
  }
  CHECK(list("") == Names{"in"});

  const auto report =
      nlohmann::json::parse(output("convert in -o out --skip-bad --shards 3 --json"));
  CHECK(report["skipped"].size() == 7);
  CHECK(report["skipped"][1]["file"] == "1.png");
  for (int shard = 0; shard < 3; ++shard) {
    CHECK(tfrecord(*this / fmt::format("out/data-0000{}-of-00003.tfrecord", shard)).count() == 2);
  }
}

TEST_CASE_FIXTURE(Workspace, "shards are balanced, indexed, shuffled, and the same each time") {
  write_lines("in", 11);
  output("convert in -o one --shards 3");
  output("convert \"$PWD/in/\" -o two --shards 3");
  output("convert in -o other --shards 3 --seed 1");
  CHECK(shell("diff -r one two").status == 0);
  CHECK(list("one").size() == 6);
  for (int shard = 0; shard < 3; ++shard) {
    const std::string file = *this / fmt::format("one/data-0000{}-of-00003.tfrecord", shard);
    CHECK(read_index(SourceFile(file)) == build_index(SourceFile(file)));
    CHECK(tfrecord(file).count() == (shard < 2 ? 4 : 3));
  }
  CHECK_FALSE(std::ranges::is_sorted(feature("one", "image/filename")));
  CHECK(feature("one", "image/filename") != feature("other", "image/filename"));
  CHECK(texts_in(*this, "one") == texts_in(*this, "other"));
}

TEST_CASE_FIXTURE(Workspace, "compressed shards hold the same records, and have no index") {
  write_lines("in", 3);
  output("convert in -o plain");
  output("convert in -o gzip --compression gzip");
  output("convert in -o zlib --compression zlib");
  CHECK(list("gzip") == Names{"data-00000-of-00001.tfrecord"});
  CHECK(shell("gzip -dc <gzip/data-00000-of-00001.tfrecord | cmp - plain/*.tfrecord").status == 0);
  CHECK(read_file(*this / "zlib/data-00000-of-00001.tfrecord")[0] == 0x78);
  CHECK(feature("zlib", "image/encoded") == feature("plain", "image/encoded"));
}

TEST_CASE_FIXTURE(Workspace, "--height scales, keeps the aspect ratio and puts alpha on white") {
  write_file(*this / "in/a.png", encode_png(Tensor(DType::uint8, {10, 25, 4})));
  write_file(*this / "in/a.txt", "text");
  output("convert in -o out --height 4");
  const Element record = first_image_record(*this / "out");
  CHECK(record["image/height"].item<std::int64_t>() == 4);
  CHECK(record["image/width"].item<std::int64_t>() == 10);
  Tensor pixels;
  image::decode(record["image/encoded"].item<std::string>(), {}, pixels);
  CHECK(pixels == Tensor(std::vector<std::uint8_t>(120, 255), {4, 10, 3}));
}

TEST_CASE_FIXTURE(Workspace, "--height keeps 16 bits") {
  const std::vector<std::uint16_t> grey_and_alpha{1000, 65'535, 1002, 65'535, 9, 0, 9, 0,
                                                  1004, 65'535, 1006, 65'535, 9, 0, 9, 0};
  write_file(*this / "in/a.png", encode_png(Tensor(grey_and_alpha, {2, 4, 2})));
  write_file(*this / "in/b.png",
             encode_png(Tensor(std::vector<std::uint16_t>{1000, 1004}, {2, 1, 1})));
  output("convert in -o out --height 1");
  std::set<std::vector<std::uint16_t>> images;
  for (const std::string& file : feature("out", "image/encoded")) {
    Tensor pixels;
    image::decode(file, {.keep_16_bits = true}, pixels);
    images.emplace(pixels.values<std::uint16_t>().begin(), pixels.values<std::uint16_t>().end());
  }
  // Halving weighs the columns 3, 3 and 1, from the outside in.
  CHECK(images == std::set<std::vector<std::uint16_t>>{{1002}, {10'222, 56'316}});
}

TEST_CASE("an encoded PNG image decodes to the same pixels") {
  for (int channels = 1; channels <= 4; ++channels) {
    const Tensor image = noise_image({9, 41, channels});
    Tensor pixels;
    image::decode(encode_png(image), {}, pixels);
    CHECK(pixels == image);
  }
}

TEST_CASE_FIXTURE(Workspace, "no seed, added image or release moves a line across the split") {
  write_lines("in", 20);
  output("convert in -o before --valid-fraction 0.25");
  std::set<std::string> valid;
  for (const auto& [image, text] : texts_in(*this, "before/valid")) valid.insert(image);
  CHECK(fmt::format("{}", fmt::join(valid, " ")) == "11.png 3.png");

  write_lines("in", 300);
  output("convert in -o after --valid-fraction 0.25 --seed 5");
  const TextByImage after = texts_in(*this, "after/valid");
  for (int i = 0; i < 20; ++i) {
    CHECK(after.contains(fmt::format("{}.png", i)) == valid.contains(fmt::format("{}.png", i)));
  }
  CHECK(std::abs(std::ssize(after) - 75) < 25);
  CHECK(after.size() + texts_in(*this, "after/train").size() == 300);
}

TEST_CASE_FIXTURE(Workspace, "a split or a folder with nothing in it is an error") {
  write_lines("in", 1);
  CHECK_CONTAINS(run("convert in -o out --valid-fraction 0.5").err, "with none of the 1 image");
  write_file(*this / "bare/a.txt", "text");
  CHECK_CONTAINS(run("convert bare -o out").err, "no file in or below it is named like an image");
  CHECK_CONTAINS(run("convert absent -o out").err, "absent: cannot list the folder");
  CHECK_FALSE(std::filesystem::exists(*this / "out"));
}

TEST_CASE_FIXTURE(Workspace, "only --force replaces shards, and it replaces nothing else") {
  write_lines("in", 4);
  output("convert in -o out --shards 3");
  write_file(*this / "out/notes.txt", "mine");
  const Outcome refused = run("convert in -o out");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "--force");
  CHECK(list("out").size() == 7);

  output("convert in -o out --force --compression gzip");
  CHECK(list("out") == Names{"data-00000-of-00001.tfrecord", "notes.txt"});
}

TEST_CASE_FIXTURE(Workspace, "a full disk leaves the dataset that was there") {
  write_lines("in", 2);
  output("convert in -o out");
  write_lines("in", 30);
  const Outcome outcome = shell("ulimit -f 4; recordtool convert in -o out --force");
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "cannot write");
  CHECK(list("out").size() == 2);
  CHECK(output("count out") == "2\n");
}

TEST_CASE_FIXTURE(Workspace, "a kill leaves no dataset, and the next run needs no --force") {
  // An error for each line fills a pipe, which holds convert up part of the way through.
  const std::string deep = "in/" + std::string(200, 'd') + "/" + std::string(200, 'e');
  write_lines(deep, 400);
  for (int i = 0; i < 400; ++i) write_file(*this / fmt::format("{}/{}.gt.txt", deep, i), "\xff");
  const Outcome outcome = shell(R"(
      mkfifo pipe
      recordtool convert in -o out --shards 20 2>pipe &
      exec 3<pipe
      head -n 180 <&3 >/dev/null
      recordtool convert in -o out
      kill -9 $!
      wait $!
      find out -name '*.tfrecord')");
  CHECK_CONTAINS(outcome.out, "data-00000-of-00020.tfrecord");
  CHECK_CONTAINS(outcome.err, "another recordtool is writing there");
  CHECK(run("count out").status == 1);

  write_lines(deep, 400);
  output("convert in -o out");
  CHECK(list("out").size() == 2);
}

TEST_CASE_FIXTURE(Workspace, "real scans convert with default flags" * needs_outside_data()) {
  for (const auto& [folder, lines] : {std::pair("fraktur/valid", 303), std::pair("uw3", 500)}) {
    const std::string input = outside("data/lines"s + "/" + folder);
    const Outcome outcome = run(fmt::format("convert '{}' -o {}", input, folder));
    CHECK(outcome.err == "");
    CHECK(tfrecord(*this / folder).count() == lines);
  }
}

}  // namespace headrace::testing
