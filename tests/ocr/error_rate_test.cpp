#include "ocr/error_rate.hpp"

#include <nlohmann/json.hpp>

#include "ocr/unicode.hpp"
#include "tests/support/files.hpp"

namespace headrace::ocr {
namespace {

TEST_CASE("Edit distances match TensorFlow's" * testing::needs_outside_data()) {
  using Ids = std::vector<std::int64_t>;
  const auto answers = testing::read_json(testing::outside("conformance/ctc.json"));
  REQUIRE(!answers.at("edit_distance_cases").empty());
  for (const auto& pair : answers["edit_distance_cases"]) {
    CHECK(edit_distance<Ids>(pair["hypothesis"], pair["truth"]) ==
          pair["edit_distance"].get<int>());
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
