#include "tests/lib/image/colour_answers.hpp"

#include <doctest/doctest.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "tests/support/files.hpp"

namespace headrace::testing {
namespace {

const nlohmann::json& colour_json(const std::string& pointer) {
  static const nlohmann::json answers = read_json(COLOUR_ANSWERS);
  return answers.at(nlohmann::json::json_pointer(pointer));
}

}  // namespace

Tensor colour_picture(std::int64_t height, std::int64_t width, std::int64_t channels) {
  Tensor image;
  for (std::int64_t i = 0;
       std::uint8_t& value : image.reset<std::uint8_t>({height, width, channels})) {
    const std::int64_t y = i / channels / width;
    const std::int64_t x = i / channels % width;
    const std::int64_t channel = i++ % channels;
    value = static_cast<std::uint8_t>(20 + 9 * channel +
                                      (y * y * 3 + x * (5 + 4 * channel) + x * y) % 211);
  }
  return image;
}

std::uint32_t pixels_checksum(const Tensor& image) {
  return crc32_z(0, image.values<std::uint8_t>().data(), image.size());
}

std::uint32_t colour_checksum(const std::string& pointer) { return colour_json(pointer); }

Tensor colour_answer(const std::string& pointer) {
  return {colour_json(pointer).get<std::vector<std::uint8_t>>(), {5, 11, 3}};
}

void check_spread(std::span<const double> draws, const std::string& pointer) {
  CAPTURE(pointer);
  const auto count = static_cast<double>(draws.size());
  for (const nlohmann::json& decile : colour_json(pointer)) {
    const double mark = decile[0];
    const double share = decile[1];
    const auto below = std::ranges::count_if(draws, [&](double draw) { return draw <= mark; });
    CAPTURE(mark);
    CHECK(std::abs(static_cast<double>(below) / count - share) <
          4 * std::sqrt(share * (1 - share) / count));
  }
}

void check_spread(std::span<const image::Box> boxes, const std::string& pointer) {
  std::map<std::string, std::vector<double>> figures;
  for (const image::Box& box : boxes) {
    figures["/top"].push_back(static_cast<double>(box.top));
    figures["/left"].push_back(static_cast<double>(box.left));
    figures["/height"].push_back(static_cast<double>(box.size.height));
    figures["/width"].push_back(static_cast<double>(box.size.width));
  }
  for (const auto& [name, draws] : figures) check_spread(draws, pointer + name);
}

image::Box marked_box(std::span<const std::uint8_t> plane) {
  constexpr std::int64_t width = 40;
  const std::int64_t first = std::ranges::find_if(plane, std::identity()) - plane.begin();
  const std::int64_t last =
      plane.rend() - std::find_if(plane.rbegin(), plane.rend(), std::identity()) - 1;
  if (last < 0) return {};
  return {first / width,
          first % width,
          {last / width - first / width + 1, last % width - first % width + 1}};
}

}  // namespace headrace::testing
