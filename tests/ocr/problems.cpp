#include "tests/ocr/problems.hpp"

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

Problem tensorflow_problem(const nlohmann::json& lstm) {
  Problem problem{.architecture = {.features = 5, .hidden = 8, .layers = 1, .classes = 6},
                  .weights = in_layout(lstm.at("weights")),
                  .frames = flattened(lstm.at("inputs")),
                  .frame_counts = lstm.at("lengths")};
  for (const auto& label : lstm.at("labels")) problem.label_lengths.push_back(std::ssize(label));
  for (std::vector<std::int64_t> label : lstm.at("labels")) {
    label.resize(std::ranges::max(problem.label_lengths));
    problem.labels.insert(problem.labels.end(), label.begin(), label.end());
  }
  return problem;
}

std::vector<float> in_layout(const nlohmann::json& variables) {
  // TensorFlow's kernel is our input matrix on top of our recurrent one.
  auto ordered = nlohmann::json::array();
  for (const char* name :
       {"bidirectional_rnn/fw/lstm_cell/kernel", "bidirectional_rnn/fw/lstm_cell/bias",
        "bidirectional_rnn/bw/lstm_cell/kernel", "bidirectional_rnn/bw/lstm_cell/bias",
        "output/kernel", "output/bias"}) {
    ordered.push_back(variables.at(name));
  }
  return flattened(ordered);
}

std::vector<float> flattened(const nlohmann::json& arrays) {
  if (!arrays.is_array()) return {arrays.get<float>()};
  std::vector<float> numbers;
  for (const auto& part : arrays) std::ranges::copy(flattened(part), std::back_inserter(numbers));
  return numbers;
}

}  // namespace headrace::ocr::reference
