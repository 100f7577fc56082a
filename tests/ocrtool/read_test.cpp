#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/ocr/toy_lines.hpp"
#include "tests/ocrtool/workshop.hpp"

namespace headrace::ocrtool {
namespace {

using doctest::Contains;
using testing::write_file;
namespace toy = ocr::toy;

/// A folder whose model "m" reads the toy script, and writes a tab for its "c".
struct TrainedWorkshop : Workshop {
  TrainedWorkshop() {
    std::vector<Example> lines;
    for (const std::string& word : toy::texts(40, 1))
      lines.push_back(toy::example("", word, spelt(word)));
    write_records("train", lines);
    REQUIRE(run("train --train train --model-dir m --max-steps 200" + tiny_model).status == 0);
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
  const Outcome outcome = shop.run("eval --device cpu --model m test --json");
  const auto result = nlohmann::json::parse(outcome.output);
  CHECK(result.at("cer") == 0.1);
  CHECK(result.at("wer") == 0.25);
  CHECK(result.at("lines") == 2);
  CHECK(outcome.errors.c_str() == Contains("\u00e9 (U+00E9) x 1"));

  CHECK(shop.run("eval --device cpu --model m/last.safetensors test --show 1").output ==
        "1.png\n  truth  ab\\tab\n  read   ab\\tab\n"
        "CER 10.00%: 1 error in 10 characters of 2 lines\nWER 25.00%: 1 error in 4 words\n");
  shop.refuses("eval --model test test", 1, "test: it is not a safetensors file");
}

TEST_CASE("predict prints a path, one tab and the text") {
  const Workshop& shop = trained_workshop();
  write_file(shop / "a\tb.png", toy::image("bacab"));
  CHECK(shop.run("predict --device cpu --model m 'a\tb.png'").output == "a\\tb.png\tba\\tab\n");
  CHECK(
      nlohmann::json::parse(shop.run("predict --device cpu --model m --json 'a\tb.png'").output) ==
      nlohmann::json{{"path", "a\tb.png"}, {"text", "ba\tab"}});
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
  const Outcome outcome = shop.run("predict --device cpu --model m page/*.png missing.png");
  CHECK(outcome.status == 1);
  CHECK(outcome.output == expected);
  for (const char* words : {"page/12.png: ", "page/45.png: ", "missing.png: ", "3 of 41 images"}) {
    CHECK(outcome.errors.c_str() == Contains(words));
  }
}

}  // namespace
}  // namespace headrace::ocrtool
