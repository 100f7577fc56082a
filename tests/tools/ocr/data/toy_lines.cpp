#include "tests/tools/ocr/data/toy_lines.hpp"

#include "png/writer.hpp"

namespace headrace::ocr::toy {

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
  return encode_png(Tensor(pixels, {side, width, 1}));
}

std::string blank_image(int width, int height) {
  const std::vector<std::uint8_t> white(static_cast<std::size_t>(width) * height, 255);
  return encode_png(Tensor(white, {height, width, 1}));
}

Example example(std::string_view name, std::string_view word, std::string_view text) {
  return Example()
      .set("image/filename", name)
      .set("image/encoded", image(word))
      .set("image/text", text);
}

}  // namespace headrace::ocr::toy
