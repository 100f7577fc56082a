#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "ocr/cli/commands.hpp"
#include "ocr/cli/prose.hpp"
#include "png/writer.hpp"
#include "terminal/console.hpp"
#include "terminal/text.hpp"
#include "typeset/font.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {
namespace {

using typeset::Bitmap;
using typeset::Font;

constexpr std::int64_t default_line_count = 1000;

std::u32string characters_of(const std::vector<TextLine>& lines) {
  std::set<char32_t> characters;
  for (const TextLine& line : lines) characters.insert(line.text.begin(), line.text.end());
  return {characters.begin(), characters.end()};
}

/// The fonts that have every character of a line. Throws, saying why, if it cannot be rendered.
std::vector<Font*> fonts_for(const TextLine& line, std::string_view source,
                             std::vector<Font>& fonts) {
  std::vector<Font*> able(fonts.size());
  std::ranges::transform(fonts, able.begin(), [](Font& font) { return &font; });
  for (const char32_t character : line.text) {
    const auto refusal = [&](std::string_view reason) {
      return std::runtime_error(fmt::format("{}: line {} has {}, {}", source, line.number,
                                            character_name(character), reason));
    };
    if (direction_of(character) == Direction::right_to_left) {
      throw refusal("and synth sets text from left to right only.");
    }
    std::erase_if(able, [&](const Font* font) { return !font->has(character); });
    if (able.empty()) throw refusal("and no font has all of that line. Give one with --font.");
  }
  return able;
}

Bitmap printed(std::u32string_view text, Font& font, Random& random) {
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random.below(high - low + 1));
  };
  Bitmap image = font.render(text, {.size = between(28, 44),
                                    .letter_spacing = between(0, 2),
                                    .word_spacing = between(0, 8),
                                    .margin = between(2, 8)});
  const int paper = between(200, 255);
  const int ink = between(0, 80);
  for (std::uint8_t& pixel : image.pixels) {
    pixel = static_cast<std::uint8_t>(paper - (paper - ink) * pixel / 255);
  }
  return image;
}

void write_sample(const std::string& stem, const Bitmap& image, std::u32string_view text) {
  const auto write = [](const std::string& path, const std::string& bytes) {
    std::ofstream file(path, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) throw std::runtime_error(fmt::format("{}: cannot write it.", path));
  };
  write(stem + ".png",
        encode_png(Tensor(image.pixels, {image.height, image.width, 1}), PngAim::quick));
  write(stem + ".gt.txt", to_utf8(text) + '\n');
}

void make_empty_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("{}: cannot create it: {}.", folder.string(), error.message()));
  }
  if (!std::filesystem::is_empty(folder)) {
    throw std::runtime_error(
        fmt::format("{} is not empty. Give a new folder, or remove that one.", folder.string()));
  }
}

}  // namespace

int synth(const SynthOptions& options) {
  std::vector<TextLine> given =
      options.text ? lines_of_text(*options.text) : std::vector<TextLine>();
  const std::int64_t count =
      options.lines.value_or(options.text ? std::ssize(given) : default_line_count);
  given.resize(std::min(std::ssize(given), count));
  const std::string source = options.text.value_or("the made-up text");

  std::vector<Font> fonts(options.fonts.begin(), options.fonts.end());
  if (fonts.empty()) fonts = typeset::system_fonts(options.text ? characters_of(given) : U"Aa1.");
  for (const TextLine& line : given) fonts_for(line, source, fonts);  // Fails before any writing.
  make_empty_folder(options.output);

  terminal::ProgressBar bar("lines");
  for (std::int64_t index = 0; index < count; ++index) {
    Random random = Random(options.seed).child(index);
    const TextLine line =
        options.text ? given[index % given.size()] : TextLine{index + 1, made_up_line(random)};
    const std::vector<Font*> able = fonts_for(line, source, fonts);
    Font& font = *able[random.below(std::ssize(able))];
    const auto stem = std::filesystem::path(options.output) / fmt::format("line-{:06}", index + 1);
    write_sample(stem, printed(line.text, font, random), line.text);
    bar.update(index + 1, count);
  }
  bar.clear();
  terminal::print_line(fmt::format("{}: {} in {}", printable(options.output),
                                   counted(count, "line"), counted(std::ssize(fonts), "font")));
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool
