#include "ocr/model/language_model.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "ocr/data/text_sample.hpp"
#include "ocr/training/fine_tuning.hpp"

namespace headrace::ocr {
namespace {

const std::vector<std::u32string> rhyme{U"the cat sat on the mat", U"the rat sat on the cat",
                                        U"that hat", U"a cat on a hat"};

LanguageModel::Context context_after(const LanguageModel& language, std::u32string_view text) {
  LanguageModel::Context context = language.start();
  for (const char32_t character : text) context = language.after(context, character);
  return context;
}

TEST_CASE("A language model's odds make a distribution after any text, and favour what it saw") {
  const LanguageModel language = LanguageModel().with(rhyme);
  std::map<char32_t, double> anywhere;
  double total = 0;
  for (const std::u32string& line : rhyme) {
    for (const char32_t character : line + LanguageModel::edge) {
      ++anywhere.try_emplace(character, 1).first->second;
    }
  }
  for (const auto& [character, count] : anywhere) total += count;
  for (const char32_t* text : {U"", U"the ca", U"xyz", U"on a mat a"}) {
    double sum = 0;
    for (const auto& [character, count] : anywhere) {
      sum += language.odds(context_after(language, text), character) * count / total;
    }
    CHECK(sum == doctest::Approx(1).epsilon(1e-3));
  }
  CHECK(language.odds(context_after(language, U"on th"), U'e') > 2);
  CHECK(language.odds(context_after(language, U"on th"), U'c') < 0.5);
  CHECK(LanguageModel().odds(context_after({}, U"th"), U'e') == 1);
}

TEST_CASE("Fine-tuning keeps a language that helps, and an old order that nothing contradicts") {
  Model model{.framing = {.right_to_left = true}};
  const std::u32string hebrew = U"\u05d0\u05d1\u05d2 \u05d3\u05d4";
  learn_language(model, {hebrew, hebrew});
  CHECK(!model.bidirectional);
  learn_language(model, {hebrew + U" 12"});
  CHECK(model.bidirectional);
  CHECK(model.language == LanguageModel().with(std::vector{hebrew, hebrew, hebrew + U" 21"}));

  model = {.language = LanguageModel().with(rhyme)};
  const std::vector<std::u32string> other{U"eht tac tas no eht tam"};
  learn_language(model, other);
  CHECK(model.language == LanguageModel().with(other));
}

TEST_CASE("A sample of texts stays within its size, and spans them all") {
  TextSample sample;
  for (char32_t number = 0; number < 3000; ++number) sample.add(std::u32string(1000, number));
  CHECK(sample.lines().size() <= 500);
  CHECK(sample.lines().size() >= 250);
  const auto early =
      std::ranges::count_if(sample.lines(), [](auto& line) { return line[0] < 1500; });
  CHECK(2 * early == doctest::Approx(sample.lines().size()).epsilon(0.05));
}

}  // namespace
}  // namespace headrace::ocr
