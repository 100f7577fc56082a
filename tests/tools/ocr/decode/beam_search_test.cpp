#include "ocr/decode/beam_search.hpp"

#include <cmath>
#include <headrace/random.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "ocr/decode/error_rate.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/ocr/problems.hpp"

namespace headrace::ocr {
namespace {

using Classes = std::vector<std::int64_t>;

void check_beams_of_line(const nlohmann::json& sample, std::size_t line) {
  const std::size_t frames = sample["sequence_lengths"][line];
  const std::size_t classes = sample["logits"][0][line].size();
  std::vector<float> scores;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (const float score : sample["logits"][frame][line]) scores.push_back(score);
  }
  for (const auto& beam : sample["beam"]) {
    CAPTURE(beam["beam_width"].get<int>());
    const std::vector<Hypothesis> found = beam_search({scores.data(), frames, classes, classes},
                                                      beam["beam_width"], beam["top_paths"]);
    REQUIRE(found.size() == beam["decoded"][line].size());
    CHECK(found[0].classes == beam["decoded"][line][0].get<Classes>());
    // Here TensorFlow prunes in a way of its own, which changes the sums and the runners-up.
    const bool pruned = sample["name"] == "long" && beam["beam_width"] == 2000;
    for (std::size_t rank = 0; rank < found.size() && !pruned; ++rank) {
      const double expected = beam["log_probabilities"][line][rank];
      CHECK(found[rank].classes == beam["decoded"][line][rank].get<Classes>());
      CHECK(found[rank].log_probability == doctest::Approx(expected).epsilon(1e-4));
    }
    CHECK(edit_distance<Classes>(found[0].classes, sample["labels"][line]) ==
          beam["edit_distance"][line].get<int>());
  }
}

TEST_CASE("Beams match TensorFlow's" * testing::needs_outside_data()) {
  const auto cases = testing::read_json(testing::outside("conformance/ctc.json")).at("cases");
  REQUIRE(!cases.empty());
  for (const auto& sample : cases) {
    for (std::size_t line = 0; line < sample["labels"].size(); ++line) {
      INFO(sample["name"].get<std::string>(), ", line ", line);
      check_beams_of_line(sample, line);
    }
  }
}

double favour_of(const Guide& guide, const Classes& text, bool ended) {
  LanguageModel::Context context = guide.language.start();
  double odds = 1;
  for (const std::int64_t id : text) {
    odds *= guide.language.odds(context, guide.alphabet[id]);
    context = guide.language.after(context, guide.alphabet[id]);
  }
  if (ended) odds *= guide.language.odds(context, LanguageModel::edge);
  return std::pow(odds, guide.weight);
}

/// Prefix search as textbooks give it: every extension is scored, and then the best are kept.
std::multimap<double, Classes, std::greater<>> textbook_search(cpu::ConstView probabilities,
                                                               std::size_t width,
                                                               const Guide& guide) {
  struct Endings {
    double blank = 0;
    double last = 0;
  };
  const auto blank = static_cast<std::int64_t>(probabilities.columns) - 1;
  std::map<Classes, Endings> beam{{{}, {.blank = 1}}};
  std::multimap<double, Classes, std::greater<>> ranked;
  for (std::size_t frame = 0; frame < probabilities.rows; ++frame) {
    const float* chance = probabilities[frame];
    std::map<Classes, Endings> next;
    for (const auto& [text, paths] : beam) {
      next[text].blank += (paths.blank + paths.last) * chance[blank];
      for (std::int64_t id = 0; id < blank; ++id) {
        const bool repeats = !text.empty() && text.back() == id;
        Classes longer = text;
        longer.push_back(id);
        next[longer].last += (paths.blank + (repeats ? 0 : paths.last)) * chance[id];
        if (repeats) next[text].last += paths.last * chance[id];
      }
    }
    ranked.clear();
    for (const auto& [text, paths] : next) {
      ranked.emplace((paths.blank + paths.last) * favour_of(guide, text, false), text);
    }
    while (ranked.size() > width) ranked.erase(std::prev(ranked.end()));
    beam.clear();
    for (const auto& [total, text] : ranked) beam[text] = next[text];
  }
  ranked.clear();
  for (const auto& [text, paths] : beam) {
    ranked.emplace((paths.blank + paths.last) * favour_of(guide, text, true), text);
  }
  return ranked;
}

TEST_CASE("A beam of any width keeps the same texts as a search that takes no short cuts") {
  constexpr std::size_t frames = 14;
  constexpr std::size_t classes = 4;
  Guide guide{LanguageModel().with(std::vector<std::u32string>{U"abcabca", U"abbc", U"cab"}),
              U"abc"};
  SUBCASE("alone") {}
  SUBCASE("with a language model") { guide.weight = 0.7; }
  Random random(2);
  for (std::size_t width = 1; width <= 24; ++width) {
    CAPTURE(width);
    std::vector<float> probabilities(frames * classes);
    std::vector<float> scores;
    for (std::size_t frame = 0; frame < frames; ++frame) {
      const auto row = std::span(probabilities).subspan(frame * classes, classes);
      for (float& value : row) value = std::exp(random.uniform(0, 3));
      const float sum = std::accumulate(row.begin(), row.end(), 0.0F);
      for (float& value : row) scores.push_back(std::log(value /= sum) + 7);
    }
    const auto expected =
        textbook_search({probabilities.data(), frames, classes, classes}, width, guide);
    const auto found = beam_search({scores.data(), frames, classes, classes}, width, width, guide);
    REQUIRE(found.size() == expected.size());
    auto hypothesis = found.begin();
    for (const auto& [probability, text] : expected) {
      CHECK(hypothesis->classes == text);
      CHECK((hypothesis++)->log_probability == doctest::Approx(std::log(probability)));
    }
  }
}

TEST_CASE("A beam gives an answer for no frames, a long line, and scores that are not finite") {
  CHECK(beam_search({nullptr, 0, 3, 3}, 5).at(0).log_probability == 0);
  const std::vector<float> even(3UL * 2000);
  CHECK(std::isfinite(beam_search({even.data(), 2000, 3, 3}, 5).at(0).log_probability));
  const std::vector<float> broken{NAN, NAN, NAN, INFINITY, 0, -INFINITY, 0, 9, 0};
  CHECK(beam_search({broken.data(), 3, 3, 3}, 5).at(0).classes.size() <= 3);
}

}  // namespace
}  // namespace headrace::ocr
