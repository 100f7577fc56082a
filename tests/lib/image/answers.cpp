#include "tests/lib/image/answers.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <headrace/random.hpp>
#include <nlohmann/json.hpp>

#include "lib/core/values.hpp"
#include "tests/support/files.hpp"

namespace headrace::testing {
namespace {

const nlohmann::json& all_image_answers() {
  static const nlohmann::json answers = [] {
    nlohmann::json both = read_json(IMAGE_ANSWERS);
    both.update(read_json(GEOMETRY_ANSWERS));
    return both;
  }();
  return answers;
}

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace

Tensor image_answer(const std::string& pointer, DType dtype) {
  const nlohmann::json& answer = all_image_answers().at(nlohmann::json::json_pointer(pointer));
  const auto shape = answer["shape"].get<std::vector<std::int64_t>>();
  Tensor tensor;
  convert_values(Tensor(answer["values"].get<std::vector<double>>(), Shape(shape)), dtype, tensor);
  return tensor;
}

const std::vector<ImageFile>& image_files() {
  static const std::vector<ImageFile> files = [] {
    std::vector<ImageFile> list;
    for (const auto& [name, file] : all_image_answers()["files"].items()) {
      list.push_back({name, from_hex(file["hex"]), file["channels"],
                      image_answer("/files/" + name + "/rgba"),
                      image_answer("/files/" + name + "/on_white")});
    }
    return list;
  }();
  return files;
}

const ImageFile& image_file(std::string_view name) {
  const auto found = std::ranges::find(image_files(), name, &ImageFile::name);
  return image_files().at(found - image_files().begin());
}

double largest_difference(const Tensor& a, const Tensor& b) {
  REQUIRE(a.shape() == b.shape());
  Tensor x;
  Tensor y;
  convert_values(a, DType::float64, x);
  convert_values(b, DType::float64, y);
  double largest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double difference = std::abs(x.values<double>()[i] - y.values<double>()[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

Tensor noise_image(const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  Tensor image(DType::uint8, shape);
  for (std::uint8_t& value : image.values<std::uint8_t>()) {
    value = static_cast<std::uint8_t>(random.below(256));
  }
  return image;
}

}  // namespace headrace::testing
