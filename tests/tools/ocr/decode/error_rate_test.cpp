#include "ocr/decode/error_rate.hpp"

#include <nlohmann/json.hpp>

#include <headrace/random.hpp>

#include "ocr/decode/confusions.hpp"
#include "tests/support/files.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

TEST_CASE("Edit distances match TensorFlow's" * testing::needs_outside_data()) {
  using Ids = std::vector<std::int64_t>;
  const auto answers = testing::read_json(testing::outside("conformance/ctc.json"));
  REQUIRE(!answers.at("edit_distance_cases").empty());
  for (const auto& pair : answers["edit_distance_cases"]) {
    CHECK(edit_distance<Ids>(pair["hypothesis"], pair["truth"]) ==
          pair["edit_distance"].get<int>());
    if (pair["truth"].empty()) continue;
    const auto as_letters = [](const Ids& ids) {
      std::u32string letters;
      for (const std::int64_t id : ids) letters += static_cast<char32_t>(U'a' + id);
      return letters;
    };
    ErrorCounts errors;
    errors.add(as_letters(pair["hypothesis"]), as_letters(pair["truth"]));
    CHECK(errors.label_error_rate() ==
          doctest::Approx(pair["normalized_edit_distance"].get<double>()));
  }
  for (const auto& sample : answers["cases"]) {
    const auto& greedy = sample["greedy"];
    for (std::size_t line = 0; line < sample["labels"].size(); ++line) {
      CHECK(edit_distance<Ids>(greedy["decoded"][line], sample["labels"][line]) ==
            greedy["edit_distance"][line].get<int>());
    }
  }
}

TEST_CASE("Error rates are total edits over the total truth, not a mean of lines") {
  ErrorCounts errors;
  errors.add(U"the  kitten sat", U"the sitting sat");
  errors.add(U"", U"a");
  CHECK(errors.lines == 2);
  CHECK(errors.cer() == 5.0 / 16);
  CHECK(errors.wer() == 2.0 / 4);
  CHECK(errors.label_error_rate() == doctest::Approx((4.0 / 15 + 1) / 2));
}

TEST_CASE("Confusions name each edit, the commonest first") {
  Confusions confusions;
  confusions.add(U"fonft", U"\u017fon\u017ft");
  confusions.add(U"xthe end", U"the nd");
  confusions.add(U"", U".");
  CHECK(confusions.commonest(1) == std::vector<Confusion>{{U"\u017f", U"f", 2}});
  const std::vector<Confusion> all = confusions.commonest(99);
  for (const Confusion& expected : {Confusion{U"", U"x", 1}, {U"", U"e", 1}, {U".", U"", 1}}) {
    CHECK(std::ranges::count(all, expected) == 1);
  }
}

TEST_CASE("Confusions add up to the edit distance") {
  Random random(4);
  const auto text = [&] {
    std::u32string letters(random.below(9), U'a');
    for (char32_t& letter : letters) letter += random.below(3);
    return letters;
  };
  for (int round = 0; round < 200; ++round) {
    const std::u32string reading = text();
    const std::u32string truth = text();
    Confusions confusions;
    confusions.add(reading, truth);
    std::int64_t total = 0;
    for (const Confusion& confusion : confusions.commonest(99)) total += confusion.count;
    CHECK(total == edit_distance(reading, truth));
  }
}

TEST_CASE("Accents compare equal however they are composed, and a long s is not an s") {
  ErrorCounts errors;
  errors.add(U"u\u0308ber \u00e9", U"\u00fcber e\u0301");
  CHECK(errors.character_errors == 0);
  CHECK(errors.characters == 6);
  errors.add(U"ist", U"i\u017ft");
  CHECK(errors.character_errors == 1);
}

TEST_CASE("An empty truth gives a finite rate") {
  ErrorCounts errors;
  CHECK(errors.cer() == 0);
  errors.add(U"ab", U"");
  CHECK(errors.cer() == 2);
  CHECK(errors.wer() == 1);
}

TEST_CASE("Text survives UTF-8, and other bytes are refused") {
  const std::u32string text(U"a\0\u017f\u6c34\U0001d504", 5);
  CHECK(from_utf8(to_utf8(text)) == text);
  CHECK(!from_utf8("gr\xfcn"));
  CHECK(character_name(U'\u017f') == "\u017f (U+017F)");
  CHECK(character_name(U'\x1b') == "U+001B");
}

}  // namespace
}  // namespace headrace::ocr
