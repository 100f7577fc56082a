#include "ocr/cuda/kernels/ctc.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "ocr/cuda/batch.hpp"
#include "tests/gpu/machine.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/reference.hpp"

namespace headrace::gpu {
namespace {

using ocr::reference::flattened;
using ocr::reference::worst_error;

struct ScoredLine {
  std::vector<float> scores;
  int classes;
  std::vector<std::int64_t> label;
};

struct CtcResult {
  double loss;
  std::vector<float> gradient;
  std::vector<int> reading;
};

/// The label must fit.
CtcResult run_ctc(const ScoredLine& line) {
  const std::array<std::int64_t, 1> frames{std::ssize(line.scores) / line.classes};
  const std::array<std::int64_t, 1> length{std::ssize(line.label)};
  const ocr::LineTable table({line.scores, frames, line.label, length},
                             {.features = line.classes, .classes = line.classes}, true);
  const Stream stream;
  DeviceArray<Line> lines(stream.get());
  DeviceArray<Letter> letters(stream.get());
  DeviceArray<float> scores(stream.get());
  DeviceArray<double> paths(stream.get());
  DeviceArray<double> loss(stream.get());
  DeviceArray<float> gradient(stream.get());
  DeviceArray<int> symbols(stream.get());
  Lines batch = table.sizes;
  batch.table = lines.assign(table.lines);
  batch.letters = letters.assign(table.letters);

  decode_greedily(stream.get(), batch, scores.assign(line.scores), line.classes,
                  symbols.reserve(batch.rows));
  ctc_loss(stream.get(),
           {batch, line.classes, scores.data(), paths.reserve(ctc_scratch_size(batch)),
            loss.reserve(1), gradient.reserve(line.scores.size())});
  CtcResult result{download(stream.get(), loss.data(), 1).front(),
                   download(stream.get(), gradient.data(), line.scores.size()),
                   download(stream.get(), symbols.data(), batch.rows)};
  std::erase(result.reading, -1);
  return result;
}

CtcResult check_ctc(const ScoredLine& line, double tolerance) {
  const auto expected = ocr::reference::ctc(
      std::vector<double>(line.scores.begin(), line.scores.end()), line.classes, line.label);
  CtcResult result = run_ctc(line);
  CHECK(result.loss == doctest::Approx(expected.loss).epsilon(1e-5));
  CHECK(worst_error(result.gradient, expected.gradient) < tolerance);
  return result;
}

ScoredLine random_line(std::size_t frames, int classes, std::size_t letters) {
  std::mt19937 random(3);
  ScoredLine line{std::vector<float>(frames * classes), classes,
                  std::vector<std::int64_t>(letters)};
  for (float& score : line.scores) score = static_cast<float>(random() % 4096) / 1024;
  for (std::int64_t& id : line.label) id = static_cast<std::int64_t>(random() % (classes - 1));
  return line;
}

void check_conformance(const nlohmann::json& sample, std::size_t place) {
  const auto own_rows = [&](const nlohmann::json& array) {
    auto rows = nlohmann::json::array();
    const std::size_t frames = sample["sequence_lengths"][place];
    for (std::size_t frame = 0; frame < frames; ++frame) rows.push_back(array[frame][place]);
    return flattened(rows);
  };
  ScoredLine line{own_rows(sample["logits"]), static_cast<int>(sample["logits"][0][place].size()),
                  sample["labels"][place]};
  const nlohmann::json& exact = sample["exact_loss"][place];
  const bool valid = exact != "Infinity" && std::ranges::all_of(line.label, [&](auto id) {
                       return id >= 0 && id < line.classes - 1;
                     });
  if (!valid) line.label.clear();
  const CtcResult result = check_ctc(line, 1e-5);
  CHECK(nlohmann::json(result.reading) == sample["greedy"]["decoded"][place]);
  if (!valid) return;

  const auto near = doctest::Approx(result.loss).epsilon(1e-4);
  if (exact.is_number()) CHECK(exact.get<double>() == near);
  const nlohmann::json& tensorflow = sample["tensorflow_sparse"];
  if (!tensorflow.contains("loss")) return;
  const double their_loss = tensorflow["loss"][place];
  if (exact.is_number() && their_loss != near) return;  // Where they differ, TensorFlow is wrong.
  CHECK(their_loss == near);
  CHECK(worst_error(result.gradient, own_rows(tensorflow["gradient"])) < 1e-4);
}

TEST_SUITE("parity") {
  TEST_CASE("CTC and greedy decoding match TensorFlow's" * testing::needs_outside_data()) {
    const auto cases = testing::read_json(testing::outside("conformance/ctc.json")).at("cases");
    REQUIRE(!cases.empty());
    testing::on_gpu([&] {
      for (const auto& sample : cases) {
        for (std::size_t place = 0; place < sample["labels"].size(); ++place) {
          INFO(sample["name"].get<std::string>(), ", line ", place);
          check_conformance(sample, place);
        }
      }
    });
  }

  TEST_CASE("CTC matches the reference for labels around the size of a warp") {
    testing::on_gpu_in_any_order([] {
      for (const int letters : {0, 1, 31, 32, 33, 64}) {
        CAPTURE(letters);
        check_ctc(random_line(2 * letters + 1, letters % 2 == 0 ? 5 : 70, letters), 1e-5);
      }
    });
  }

  TEST_CASE("Greedy decoding takes the first of equal scores, in whichever lanes they lie") {
    ScoredLine line{std::vector<float>(3UL * 70), 70, {}};
    for (const int place : {33, 2, 70 + 65, 70 + 33, 140 + 69, 140 + 40}) line.scores[place] = 1;
    testing::on_gpu([&] { CHECK(run_ctc(line).reading == std::vector{2, 33, 40}); });
  }
}

TEST_SUITE("long") {
  TEST_CASE("CTC keeps its precision on 1,600 frames, also when the network is sure and wrong") {
    ScoredLine line = random_line(1600, 11, 300);
    testing::on_gpu([&] {
      check_ctc(line, 2e-5);
      for (std::size_t blank = 10; blank < line.scores.size(); blank += 11)
        line.scores[blank] += 30;
      check_ctc(line, 5e-5);
    });
  }

  TEST_CASE("The longest label works, and one past it is refused") {
    testing::on_gpu([] {
      check_ctc(random_line(1100, 40, longest_label), 2e-5);
      CHECK_THROWS_WITH(run_ctc(random_line(1100, 40, longest_label + 1)),
                        doctest::Contains("1024 characters, and the GPU takes at most 1023"));
    });
  }
}

}  // namespace
}  // namespace headrace::gpu
