#include "tests/tools/ocr/data/toy_lines.hpp"

#include <png.h>

#include <stdexcept>

namespace headrace::ocr::toy {
namespace {

std::string as_png(const std::vector<std::uint8_t>& pixels, std::size_t width) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width;
  png.height = pixels.size() / width;
  png.format = PNG_FORMAT_GRAY;
  std::string bytes(2 * pixels.size() + 1024, '\0');
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(png.message);
  }
  return bytes.substr(0, size);
}

}  // namespace

std::vector<std::string> texts(int count, std::uint64_t seed) {
  Random random(seed);
  std::vector<std::string> words(count);
  for (std::string& word : words) {
    const std::int64_t more = 1 + random.below(4);
    for (const char letter : std::string_view("abcabca").substr(0, 3 + more)) {
      word.insert(word.begin() + random.below(std::ssize(word) + 1), letter);
    }
  }
  return words;
}

std::string image(std::string_view word) {
  constexpr std::size_t side = 16;
  const std::size_t width = side * word.size();
  std::vector<std::uint8_t> pixels(side * width, 255);
  for (std::size_t x = 0; x < width; ++x) {
    const char letter = word[x / side];
    for (std::size_t y = 0; y < side; ++y) {
      const bool inked = letter == 'c' || (letter == 'a') == (y < side / 2);
      if (inked && x % side >= 4 && x % side < 12) pixels[y * width + x] = 0;
    }
  }
  return as_png(pixels, width);
}

std::string blank_image(int width, int height) {
  return as_png(std::vector<std::uint8_t>(static_cast<std::size_t>(width) * height, 255), width);
}

Example example(std::string_view name, std::string_view word, std::string_view text) {
  return Example()
      .set("image/filename", name)
      .set("image/encoded", image(word))
      .set("image/text", text);
}

}  // namespace headrace::ocr::toy
