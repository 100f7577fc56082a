// The quick reader of plain PNG files, against libpng. An input is a recipe: a size, the filtered
// rows, and how they are compressed, damaged and put into chunks.

#include <png.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <optional>

#include "lib/image/quick_png.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

using Pixels = std::vector<std::uint8_t>;

constexpr std::size_t png_filters = 5;

std::string big_endian(std::size_t number) {
  return choice(number >> 24U) + choice(number >> 16U) + choice(number >> 8U) + choice(number);
}

std::string chunk_of(std::string_view type, std::string_view contents) {
  const std::string checked = std::string(type).append(contents);
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size());
  return big_endian(contents.size()) + checked + big_endian(crc);
}

std::string start_of_png(const image::Header& header) {
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  const std::string size = big_endian(header.size.width) + big_endian(header.size.height);
  const std::string format = choice(8) + choice(types.at(header.channels - 1)) + std::string(3, 0);
  return "\x89PNG\r\n\x1a\n" + chunk_of("IHDR", size + format);
}

std::optional<Pixels> read_with_libpng(const std::string& file) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&png, file.data(), file.size()) == 0) return {};
  Pixels pixels(PNG_IMAGE_SIZE(png));
  if (png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) == 0) return {};
  return pixels;
}

/// Each row repeats a few bytes, so that a short input fills a wide image.
std::string filtered_rows(const image::Header& header, Choices& recipe) {
  std::string rows;
  for (std::int64_t y = 0; y < header.size.height; ++y) {
    rows += choice(recipe.below(png_filters));
    const std::string pattern = "\x80" + std::string(recipe.take(recipe.below(32)));
    for (std::int64_t i = 0; i < header.size.width * header.channels; ++i) {
      rows += pattern[i % pattern.size()];
    }
  }
  return rows;
}

void check_png(Choices recipe) {
  image::Header header;
  header.channels = static_cast<int>(1 + recipe.below(4));
  header.size.height = static_cast<std::int64_t>(1 + recipe.below(4));
  header.size.width = static_cast<std::int64_t>(1 + recipe.below(80));
  bool is_intact = true;
  const auto damaged = [&](const std::string& bytes) {
    std::string result = bytes;
    damage(result, recipe);
    is_intact = is_intact && result == bytes;
    return result;
  };
  const std::string rows = damaged(filtered_rows(header, recipe));
  const std::string stream =
      damaged(compressed(rows, Compression::zlib, static_cast<int>(recipe.below(3))));
  const std::size_t first_size = recipe.below(256) % (stream.size() + 1);
  const std::string chunks = damaged(
      chunk_of("IDAT", stream.substr(0, first_size)) + chunk_of("IDAT", stream.substr(first_size)) +
      (recipe.below(2) == 1 ? chunk_of("tEXt", {"a\0b", 3}) : "") + chunk_of("IEND", ""));

  Pixels pixels(header.size.height * header.size.width * header.channels);
  const std::vector<char> exact(chunks.begin(), chunks.end());  // A read past its end is seen.
  const bool is_read = image::read_plain_png({exact.data(), exact.size()}, header, pixels.data());
  require(is_read || !is_intact, "an intact plain file takes the quick way");
  if (!is_read) return;
  const std::optional<Pixels> expected = read_with_libpng(start_of_png(header) + chunks);
  require(expected ? pixels == *expected : !is_intact, "the pixels are libpng's");
}

Seeds make_png_seeds() {
  Seeds seeds;
  for (std::size_t channels = 0; channels < 4; ++channels) {
    for (std::size_t filter = 0; filter < png_filters; ++filter) {
      const std::string row = choice(filter) + choice(6) + "\x01\xf0pixl";
      seeds.push_back(choice(channels) + choice(1) + choice(40) + row + row);
    }
  }
  return seeds;
}

}  // namespace

Target png_target() { return {make_png_seeds, check_png}; }

}  // namespace headrace::fuzz
