#include "ocr/cpu/ctc.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "ocr/model/label.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/reference.hpp"

namespace headrace::ocr {
namespace {

using reference::worst_error;
using testing::needs_outside_data;

/// One line of a [time][batch][class] array.
std::vector<float> one_line(const nlohmann::json& array, std::size_t line, std::size_t frames) {
  auto rows = nlohmann::json::array();
  for (std::size_t frame = 0; frame < frames; ++frame) rows.push_back(array[frame][line]);
  return reference::flattened(rows);
}

cpu::View as_scores(std::vector<float>& values, std::size_t classes) {
  return {values.data(), values.size() / classes, classes, classes};
}

/// Checks both the back end's CTC and the reference's against one line of a case.
void check_ctc_line(const nlohmann::json& sample, std::size_t line) {
  const std::size_t frames = sample["sequence_lengths"][line];
  const int classes = static_cast<int>(sample["logits"][0][line].size());
  const std::vector<std::int64_t> label = sample["labels"][line];
  std::vector<float> scores = one_line(sample["logits"], line, frames);
  CHECK(nlohmann::json(cpu::greedy_decode(as_scores(scores, classes))) ==
        sample["greedy"]["decoded"][line]);
  if (std::ranges::any_of(label, [&](auto id) { return id < 0 || id >= classes - 1; })) return;

  const auto plain =
      reference::ctc(std::vector<double>(scores.begin(), scores.end()), classes, label);
  const nlohmann::json& exact = sample["exact_loss"][line];
  const bool fits = frames_needed(label) <= static_cast<std::int64_t>(frames);
  CHECK(fits == (exact != "Infinity"));
  CHECK(fits == std::isfinite(plain.loss));
  if (!fits) return;

  const double loss = cpu::ctc_loss_and_gradient(as_scores(scores, classes), label, 1);
  CHECK(loss == doctest::Approx(plain.loss).epsilon(1e-5));
  CHECK(worst_error(scores, plain.gradient) < 1e-5);
  if (exact.is_number()) CHECK(loss == doctest::Approx(exact.get<double>()).epsilon(1e-4));

  const nlohmann::json& tensorflow = sample["tensorflow_sparse"];
  if (!tensorflow.contains("loss")) return;
  const double their_loss = tensorflow["loss"][line];
  if (exact.is_number() && their_loss != doctest::Approx(exact.get<double>()).epsilon(1e-4)) return;
  CHECK(loss == doctest::Approx(their_loss).epsilon(1e-4));
  CHECK(worst_error(scores, one_line(tensorflow["gradient"], line, frames)) < 1e-4);
}

TEST_CASE("CTC losses, gradients and greedy readings match TensorFlow's" * needs_outside_data()) {
  const auto cases = testing::read_json(testing::outside("conformance/ctc.json")).at("cases");
  REQUIRE(!cases.empty());
  for (const auto& sample : cases) {
    for (std::size_t line = 0; line < sample["labels"].size(); ++line) {
      INFO(sample["name"].get<std::string>(), ", line ", line);
      check_ctc_line(sample, line);
    }
  }
}

TEST_CASE("CTC keeps its precision on a long line, also when the network is sure and wrong") {
  constexpr int classes = 11;
  for (const float blank_lead : {0.0F, 30.0F}) {
    std::mt19937 random(3);
    std::vector<float> scores(1600UL * classes);
    for (float& score : scores) score = static_cast<float>(random() % 4096) / 1024;
    for (std::size_t i = classes - 1; i < scores.size(); i += classes) scores[i] += blank_lead;
    std::vector<std::int64_t> label(100);
    for (std::int64_t& id : label) id = static_cast<std::int64_t>(random() % (classes - 1));

    const auto plain =
        reference::ctc(std::vector<double>(scores.begin(), scores.end()), classes, label);
    CHECK(cpu::ctc_loss_and_gradient(as_scores(scores, classes), label, 1) ==
          doctest::Approx(plain.loss).epsilon(1e-6));
    CHECK(worst_error(scores, plain.gradient) < (blank_lead == 0 ? 1e-4 : 2e-3));
  }
}

TEST_CASE("Equal neighbours need a frame between them") {
  CHECK(frames_needed(std::u32string_view()) == 0);
  CHECK(frames_needed(std::u32string_view(U"aba")) == 3);
  CHECK(frames_needed(std::u32string_view(U"aaabb")) == 8);
}

}  // namespace
}  // namespace headrace::ocr
