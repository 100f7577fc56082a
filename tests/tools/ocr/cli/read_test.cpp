#include <fmt/format.h>

#include <future>
#include <headrace/ocr.hpp>
#include <nlohmann/json.hpp>

#include "ocr/model/model_file.hpp"
#include "ocr_example.hpp"
#include "tests/tools/ocr/cli/workshop.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"

namespace headrace::ocrtool {
namespace {

using doctest::Contains;
using testing::write_file;
namespace toy = ocr::toy;

/// A folder whose "model" reads the toy script, and writes a tab for its "c".
struct TrainedWorkshop : Workshop {
  TrainedWorkshop() {
    std::vector<Example> lines;
    for (const std::string& word : toy::texts(40, 1))
      lines.push_back(toy::example("", word, spelt(word)));
    write_records("train", lines);
    REQUIRE(run("train --train train --model-dir model --max-steps 200" + tiny_model).status == 0);
  }

  static std::string spelt(std::string word) {
    std::ranges::replace(word, 'c', '\t');
    return word;
  }
};

const Workshop& trained_workshop() {
  static const TrainedWorkshop shop;
  return shop;
}

TEST_CASE("eval counts edits, with characters that training never saw as errors") {
  const Workshop& shop = trained_workshop();
  shop.write_records("test", {toy::example("1.png", "abcab", "ab\tab"),
                              toy::example("2.png", "abcba", "ab\tbe\u0301")});
  const Outcome outcome = shop.run("eval --device cpu --model model test --json");
  const auto result = nlohmann::json::parse(outcome.output);
  CHECK(result.at("cer") == 0.1);
  CHECK(result.at("wer") == 0.25);
  CHECK(result.at("lines") == 2);
  CHECK(result.at("label_error_rate") == 0.1);
  CHECK(result.at("confusions").dump() == R"([{"count":1,"text":"a","truth":"é"}])");
  CHECK(result.at("worst_lines").dump() ==
        R"([{"errors":1,"path":"2.png","text":"ab\tba","truth":"ab\tbé"}])");
  CHECK(outcome.errors.c_str() == Contains("\u00e9 (U+00E9) x 1, first in 2.png"));

  CHECK(shop.run("eval --device cpu --model model/last.safetensors test --show 1").output ==
        "1.png\n  truth  ab\\tab\n  read   ab\\tab\n"
        "CER 10.00%: 1 error in 10 characters of 2 lines\nWER 25.00%: 1 error in 4 words\n"
        "Mean label error rate 10.00%: errors in 1 line\n\n"
        "Commonest confusions:\n      1  \u00e9 (U+00E9) read as a (U+0061)\n\n"
        "Worst lines:\n2.png: 1 error\n  truth  ab\\tb\u00e9\n  read   ab\\tba\n");
  shop.refuses("eval --model test test", 1, "test: it is not a safetensors file");
}

TEST_CASE("eval lists the lines with the most errors first, and as many as it is asked to") {
  const Workshop& shop = trained_workshop();
  shop.write_records("wrong",
                     {toy::example("one", "abab", "abb"), toy::example("none", "abab", "abab"),
                      toy::example("four", "abab", ""), toy::example("two", "abab", "bbbb")});
  const auto result = nlohmann::json::parse(
      shop.run("eval --device cpu --model model wrong --json --worst 2 --confusions 1").output);
  REQUIRE(result.at("worst_lines").size() == 2);
  CHECK(result["worst_lines"][0]["path"] == "four");
  CHECK(result["worst_lines"][1]["path"] == "two");
  CHECK(result.at("confusions").dump() == R"([{"count":3,"text":"a","truth":""}])");
  CHECK(result.at("wrong_lines") == 3);
}

TEST_CASE("A model is read with its own beam, unless a flag gives another") {
  const Workshop& shop = trained_workshop();
  ocr::Model model = ocr::load_model(shop / "model");
  model.beam_width = 100;
  ocr::save_model(model, shop / "beamed");
  shop.write_records("few", {toy::example("1.png", "abbab", "abbab")});
  for (const auto& [flag, width] : {std::pair("", 100), {"--beam-width 1", 1}}) {
    const auto result = nlohmann::json::parse(
        shop.run(fmt::format("eval --device cpu --model beamed few --json {}", flag)).output);
    CHECK(result.at("beam_width") == width);
    CHECK(result.at("cer") == 0);
  }
  shop.refuses("predict --model model few --beam-width 0", 2, "--beam-width");
}

TEST_CASE("predict prints a path, one tab and the text") {
  const Workshop& shop = trained_workshop();
  write_file(shop / "a\tb.png", toy::image("bacab"));
  CHECK(shop.run("predict --device cpu --model model 'a\tb.png'").output == "a\\tb.png\tba\\tab\n");
}

TEST_CASE("predict --json places each character in the original image") {
  const Workshop& shop = trained_workshop();
  write_file(shop / "placed.png", toy::image("bacabbac"));  // 16 pixels a letter.
  for (const char* beam : {"1", "100"}) {
    const auto line = nlohmann::json::parse(
        shop.run(fmt::format("predict --device cpu --model model --json --beam-width {} placed.png",
                             beam))
            .output);
    CHECK(line.at("path") == "placed.png");
    CHECK(line.at("text") == "ba\tabba\t");
    CHECK(line.at("confidence") > 0.5);
    std::string text;
    for (const auto& character : line.at("characters")) {
      const double middle =
          (character.at("left").get<double>() + character.at("right").get<double>()) / 2;
      CHECK(std::abs(middle - (16 * static_cast<double>(text.size()) + 8)) <= 12);
      CHECK(character.at("confidence") > 0.5);
      text += character.at("text").get<std::string>();
    }
    CHECK(text == line.at("text").get<std::string>());
  }
}

TEST_CASE("predict takes images, folders and records in their order, and reads past bad ones") {
  const Workshop& shop = trained_workshop();
  write_file(shop / "mixed/2.PNG", toy::image("baab"));
  write_file(shop / "mixed/1", toy::image("abba"));
  write_file(shop / "mixed/3.png", "");
  for (const char* other : {"1.gt.txt", "labels.csv", "Thumbs.db", "._2.PNG"}) {
    write_file(shop / (std::string("mixed/") + other), "not an image");
  }
  shop.write_records(
      "shard",
      {toy::example("first", "abab", ""), Example().set("image/encoded", "junk"),
       Example().set("image/encoded", toy::image("baba")), toy::example("cut off", "abab", "")});
  std::filesystem::resize_file(shop / "shard", std::filesystem::file_size(shop / "shard") - 9);

  const Outcome outcome = shop.run("predict --device cpu --model model mixed shard absent mixed/1");
  CHECK(outcome.output ==
        "mixed/1\tabba\nmixed/2.PNG\tbaab\nfirst\tabab\nshard, record 2\tbaba\nmixed/1\tabba\n");
  CHECK(outcome.status == 1);
  for (const char* words : {"left out: mixed/labels.csv", "mixed/3.png: ", "shard: record 1 ",
                            "truncated", "absent: there is no such", "4 of 9 images"}) {
    CHECK(outcome.errors.c_str() == Contains(words));
  }
}

TEST_CASE("predict reads subfolders once each, and passes over hidden ones") {
  const Workshop& shop = trained_workshop();
  for (const char* name : {"tree/b/deep/1.png", "tree/a/1.png", "tree/.cache/1.png"}) {
    write_file(shop / name, toy::image("abba"));
  }
  write_file(shop / "tree/notes/README.md", "");
  std::filesystem::create_directory_symlink("..", shop / "tree/b/up");
  const Outcome outcome = shop.run("predict --device cpu --model model tree");
  CHECK(outcome.output == "tree/a/1.png\tabba\ntree/b/deep/1.png\tabba\n");
  CHECK(outcome.status == 0);
}

TEST_CASE("train and eval name convert when they are given images or pages") {
  const Workshop& shop = trained_workshop();
  write_file(shop / "raw/book/1.xml", "<alto/>");
  write_file(shop / "raw/book/2.pgm", "P5");
  for (const char* command : {"eval --model model raw", "eval --model model raw/book/*",
                              "train --model-dir new --train raw/book"}) {
    shop.refuses(command, 1, "`recordtool convert FOLDER");
  }
}

/// A page of one row: "abba" and "baab", side by side.
void write_toy_page(const Workshop& shop, const std::string& folder, const std::string& more = "") {
  write_file(shop / (folder + "/scan.png"), toy::image("abbabaab"));
  write_file(shop / (folder + "/page/1.xml"),
             R"(<PcGts><Page imageFilename="scan.png"><TextRegion>)" + more +
                 R"(<TextLine id="l1"><Coords points="0,0 63,0 63,15 0,15"/><TextEquiv>)"
                 R"(<Unicode>truth</Unicode></TextEquiv></TextLine>)"
                 R"(<TextLine id="l2"><Coords points="64,0 127,0 127,15 64,15"/></TextLine>)"
                 "</TextRegion></Page></PcGts>");
}

constexpr const char* first_line_read =
    R"(>abba</Unicode></TextEquiv></TextLine><TextLine id="l2">)";

TEST_CASE("predict reads a page's lines, and replaces no file unless it is forced to") {
  const Workshop& shop = trained_workshop();
  write_toy_page(shop, "book");
  const std::string original = testing::read_file(shop / "book/page/1.xml");
  const std::string predict = "predict --device cpu --model model book ";
  const std::string printed = "book/page/1.xml#l1\tabba\nbook/page/1.xml#l2\tbaab\n";
  CHECK(shop.run(predict).output == printed);
  CHECK(shop.run(predict + "-o book/read").output == printed);
  const std::string copy = testing::read_file(shop / "book/read/page/1.xml");
  CHECK(copy.c_str() == Contains(R"(<TextEquiv conf=")"));
  CHECK(copy.c_str() == Contains(first_line_read));
  CHECK(copy.find("truth") == std::string::npos);

  shop.refuses(predict + "-o book/read", 1, "book/read/page/1.xml: the file exists");
  std::filesystem::remove_all(shop / "book/read");
  shop.refuses(predict + "-o book", 1, "--force");
  CHECK(testing::read_file(shop / "book/page/1.xml") == original);
  CHECK(shop.run(predict + "-o book --force").status == 0);
  CHECK(testing::read_file(shop / "book/page/1.xml") == copy);
}

TEST_CASE("predict names the pages and lines that it cannot read, and writes the rest") {
  const Workshop& shop = trained_workshop();
  write_toy_page(shop, "torn",
                 R"(<TextLine id="far"><Coords points="0,0 9,0 9,9999"/>)"
                 "<TextEquiv><Unicode>stale</Unicode></TextEquiv></TextLine>");
  write_file(shop / "torn/page/0.xml", "<!DOCTYPE alto [<!ENTITY a 'b'>]><alto/>");
  const Outcome outcome = shop.run("predict --device cpu --model model torn/page/*.xml -o mended");
  CHECK(outcome.status == 1);
  CHECK(outcome.errors.c_str() == Contains("torn/page/0.xml: it declares entities"));
  CHECK(outcome.errors.c_str() == Contains("torn/page/1.xml#far: its point 9,9999 is far"));
  const std::string copy = testing::read_file(shop / "mended/1.xml");
  CHECK(copy.c_str() == Contains(first_line_read));
  CHECK(copy.find("stale") == std::string::npos);
}

/// A little-endian TIFF of one uncompressed strip of grey pixels.
std::string as_tiff(const Tensor& image) {
  const auto pixels = image.values<std::uint8_t>();
  std::string bytes = "II";
  const auto put = [&](std::int64_t value, int size) {
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  };
  const std::map<int, std::int64_t> tags{
      {256, image.shape()[1]},  {257, image.shape()[0]}, {258, 8}, {262, 1}, {273, 8},
      {279, std::ssize(pixels)}};
  put(42, 2);
  put(8 + std::ssize(pixels), 4);
  bytes.append(pixels.begin(), pixels.end());
  put(std::ssize(tags), 2);
  for (const auto& [tag, value] : tags) {
    put(tag, 2);
    put(4, 2);  // The type: 32 bits.
    put(1, 4);
    put(value, 4);
  }
  put(0, 4);
  return bytes;
}

Tensor pixels_of(const std::string& png) {
  Element decoded;
  from_tensors({{"image", png}}).decode_image("image").iterate().next(decoded);
  return decoded["image"];
}

TEST_CASE("predict reads TIFF, and names a damaged one") {
  const Workshop& shop = trained_workshop();
  const std::string tiff = as_tiff(pixels_of(toy::image("babba")));
  write_file(shop / "scans/1.tif", tiff.substr(0, 100));
  write_file(shop / "scans/2.tif", tiff);
  const Outcome outcome = shop.run("predict --device cpu --model model scans");
  CHECK(outcome.output == "scans/2.tif\tbabba\n");
  CHECK(outcome.errors.starts_with("scans/1.tif: "));
}

TEST_CASE("predict names the images that it cannot read, and reads the rest in order") {
  const Workshop& shop = trained_workshop();
  std::string expected;
  for (int page = 10; page < 50; ++page) {
    const std::string name = fmt::format("page/{}.png", page);
    const bool cut = page == 12 || page == 45;
    write_file(shop / name, toy::image("abcab").substr(0, cut ? 60 : std::string::npos));
    if (!cut) expected += name + "\tab\\tab\n";
  }
  const Outcome outcome = shop.run("predict --device cpu --model model page/*.png missing.png");
  CHECK(outcome.status == 1);
  CHECK(outcome.output == expected);
  for (const char* words : {"page/12.png: ", "page/45.png: ", "missing.png: ", "3 of 41 images"}) {
    CHECK(outcome.errors.c_str() == Contains(words));
  }
}

TEST_CASE("The manual's example reads an image in memory") {
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path(trained_workshop().path());
  CHECK(read_line(toy::image("abbab")) == "abbab");
  std::filesystem::current_path(home);
}

TEST_CASE("A Recognizer reads pixels as it does their file, on several threads at once") {
  const ocr::Recognizer recognizer(trained_workshop() / "model", {.beam_width = 8});
  const std::string png = toy::image("baaba");
  const Tensor pixels = pixels_of(png);
  std::vector<std::uint8_t> padded(16UL * 83);
  for (std::size_t row = 0; row < 16; ++row) {
    std::ranges::copy(pixels.values<std::uint8_t>().subspan(row * 80, 80), &padded[row * 83]);
  }
  auto from_file = std::async(std::launch::async, [&] { return recognizer.read(png); });
  const ocr::Transcript line =
      recognizer.read({.pixels = padded, .width = 80, .height = 16, .stride = 83});
  CHECK(line.text == "baaba");
  CHECK(line.confidence == from_file.get().confidence);

  CHECK_THROWS_AS(recognizer.read({.pixels = padded, .width = 84, .height = 16}), DataError);
  CHECK_THROWS_AS(recognizer.read(png.substr(0, 60)), DataError);
  CHECK_THROWS_AS(ocr::Recognizer(trained_workshop() / "absent"), Error);
  CHECK_THROWS_AS(ocr::Recognizer(trained_workshop() / "model", {.beam_width = -1}), Error);
}

}  // namespace
}  // namespace headrace::ocrtool
