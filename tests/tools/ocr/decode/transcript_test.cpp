#include "ocr/decode/transcript.hpp"

#include <cmath>

#include "tests/support/files.hpp"

namespace headrace::ocr {
namespace {

/// The classes are "a", a combining acute accent and the blank.
Transcript transcribed(std::vector<float> probabilities, int beam_width, const Ruler& ruler) {
  for (float& value : probabilities) value = std::log(value + 1e-9F) + 5;
  return transcribe({.beam_width = beam_width, .alphabet = U"a\u0301"}, probabilities, ruler);
}

TEST_CASE("A beam finds the likeliest text where the likeliest path is blank") {
  const std::vector<float> frames{0.3F, 0, 0.7F, 0.4F, 0, 0.6F};
  const Ruler ruler{.start = 0, .step = 10, .width = 20};
  const Transcript greedy = transcribed(frames, 1, ruler);
  CHECK(greedy.text.empty());
  CHECK(greedy.confidence == doctest::Approx(0.42));

  const Transcript beamed = transcribed(frames, 2, ruler);
  CHECK(beamed.text == "a");
  CHECK(beamed.confidence == doctest::Approx(0.58));
  REQUIRE(beamed.characters.size() == 1);
  CHECK(beamed.characters[0].confidence == doctest::Approx(0.4));
  CHECK(beamed.characters[0].left == 10);
  CHECK(beamed.characters[0].right == 20);
}

TEST_CASE("Characters lie inside the image, in either direction, with their accents joined") {
  const std::vector<float> frames{0.8F, 0, 0.2F, 0.9F, 0, 0.1F, 0, 0, 1, 1, 0, 0, 0, 0.7F, 0.3F};
  for (const int beam_width : {1, 10}) {
    const Transcript line =
        transcribed(frames, beam_width, {.start = 45, .step = -10, .width = 40});
    CHECK(line.text == "a\u00e1");
    REQUIRE(line.characters.size() == 2);
    const Character& first = line.characters[0];
    CHECK(first.confidence == doctest::Approx(0.9));
    CHECK(std::pair(first.left, first.right) == std::pair(25.0, 40.0));
    const Character& second = line.characters[1];
    CHECK(second.text == "\u00e1");
    CHECK(second.confidence == doctest::Approx(0.7));
    CHECK(std::pair(second.left, second.right) == std::pair(0.0, 15.0));
  }
}

TEST_CASE("The language settles a doubt, and the confidence is still the network's") {
  Model model{.beam_width = 4,
              .alphabet = U"ab",
              .language = LanguageModel().with(std::vector<std::u32string>{U"ab", U"ab", U"ab"})};
  const std::vector<float> scores{0, -30, -30, -30, -30, 0, std::log(0.6F), std::log(0.4F), -30};
  CHECK(transcribe(model, scores, {}).text == "aa");
  model.language_weight = 0.5F;
  const Transcript line = transcribe(model, scores, {});
  CHECK(line.text == "ab");
  CHECK(line.confidence == doctest::Approx(0.4));
  CHECK(line.characters.at(1).confidence == doctest::Approx(0.4));
}

TEST_CASE("A number in a right-to-left line is turned round with its places, but by an old model") {
  Model model{.framing = {.right_to_left = true}, .alphabet = U"\u05d021"};
  const std::vector<float> scores{9, 0, 0, 0, 0, 9, 0, 0, 0, 0, 9, 0};
  const Ruler ruler{.start = 30, .step = -10, .width = 30};
  CHECK(transcribe(model, scores, ruler).text == "\u05d021");
  model.bidirectional = true;
  const Transcript line = transcribe(model, scores, ruler);
  CHECK(line.text == "\u05d012");
  CHECK(line.characters.at(1).text == "1");
  CHECK(line.characters.at(1).left == 0);
  CHECK(line.characters.at(2).left == 10);
}

}  // namespace
}  // namespace headrace::ocr
