#include "tests/tools/ocr/problems.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

namespace headrace::ocr::reference {

Problem random_problem(const Architecture& architecture, std::vector<std::int64_t> frame_counts,
                       std::vector<std::int64_t> label_lengths, std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto within = [&](double limit) {
    return static_cast<float>(limit * (static_cast<double>(random()) / 2147483648.0 - 1));
  };
  Problem problem{.architecture = architecture,
                  .weights = std::vector<float>(Layout(architecture).size),
                  .frame_counts = std::move(frame_counts),
                  .label_lengths = std::move(label_lengths)};
  for (float& weight : problem.weights) weight = within(1.5 / std::sqrt(architecture.hidden));

  const std::int64_t max_values = std::ranges::max(problem.frame_counts) * architecture.features;
  for (const std::int64_t count : problem.frame_counts) {
    for (std::int64_t i = 0; i < max_values; ++i) {
      problem.frames.push_back(i < count * architecture.features ? within(1) : std::nanf(""));
    }
  }
  const std::int64_t max_label = std::ranges::max(problem.label_lengths);
  for (const std::int64_t length : problem.label_lengths) {
    for (std::int64_t i = 0; i < max_label; ++i) {
      const auto id = static_cast<std::int64_t>(random()) % (architecture.classes - 1);
      problem.labels.push_back(i < length ? id : -1);
    }
  }
  return problem;
}

Problem tensorflow_problem(const nlohmann::json& sample, Cell cell) {
  Problem problem{
      .architecture = {.features = 5, .hidden = 8, .layers = 1, .classes = 6, .cell = cell},
      .weights = in_layout(sample.at("weights"), cell),
      .frames = flattened(sample.at("inputs")),
      .frame_counts = sample.at("lengths")};
  for (const auto& label : sample.at("labels")) problem.label_lengths.push_back(std::ssize(label));
  for (std::vector<std::int64_t> label : sample.at("labels")) {
    label.resize(std::ranges::max(problem.label_lengths));
    problem.labels.insert(problem.labels.end(), label.begin(), label.end());
  }
  return problem;
}

std::vector<float> in_layout(const nlohmann::json& variables, Cell cell) {
  // TensorFlow's kernel is our input matrix on top of our recurrent one.
  std::vector<std::string> names{"lstm_cell/kernel", "lstm_cell/bias"};
  if (cell == Cell::grid2lstm) {
    names = {"Grid2LSTMCell/project_m_0",
             "Grid2LSTMCell/project_c_0",
             "Grid2LSTMCell/recurrent/cell_1/lstm_cell/kernel",
             "Grid2LSTMCell/recurrent/cell_1/lstm_cell/bias",
             "Grid2LSTMCell/recurrent/cell_0/lstm_cell/kernel",
             "Grid2LSTMCell/recurrent/cell_0/lstm_cell/bias"};
  }
  auto ordered = nlohmann::json::array();
  for (const char* direction : {"bidirectional_rnn/fw/", "bidirectional_rnn/bw/"}) {
    for (const std::string& name : names) ordered.push_back(variables.at(direction + name));
  }
  ordered.push_back(variables.at("output/kernel"));
  ordered.push_back(variables.at("output/bias"));
  return flattened(ordered);
}

Cell each_cell() {
  Cell cell = Cell::lstm;
  SUBCASE("lstm") { cell = Cell::lstm; }
  SUBCASE("grid2lstm") { cell = Cell::grid2lstm; }
  return cell;
}

std::vector<float> flattened(const nlohmann::json& arrays) {
  if (!arrays.is_array()) return {arrays.get<float>()};
  std::vector<float> numbers;
  for (const auto& part : arrays) std::ranges::copy(flattened(part), std::back_inserter(numbers));
  return numbers;
}

}  // namespace headrace::ocr::reference
