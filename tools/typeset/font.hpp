#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): FreeType's names.
struct FT_LibraryRec_;
struct FT_FaceRec_;
// NOLINTEND(readability-identifier-naming)

namespace headrace::typeset {

/// Rows of bytes, from the top.
struct Bitmap {
  int width = 0;
  int height = 0;
  int baseline = 0;  ///< For a line of text, the rows above it.
  std::vector<std::uint8_t> pixels{};
};

/// How to set a line. All are in pixels.
struct Setting {
  int size = 32;
  int letter_spacing = 0;
  int word_spacing = 0;
  int margin = 0;  ///< Around the ink.
};

/// One scalable font, through FreeType. One thread at a time may call it.
class Font {
 public:
  /// `index` picks a font from a collection. Throws, naming the file, if it cannot be used.
  explicit Font(const std::string& path, int index = 0);

  bool has(char32_t character) const;

  /// Sets one glyph for each character, left to right, with kerning. Full ink is 255.
  Bitmap render(std::u32string_view text, const Setting& setting);

 private:
  void check(int error) const;

  std::string path_;
  std::shared_ptr<FT_LibraryRec_> library_;
  std::shared_ptr<FT_FaceRec_> face_;
};

/// What fontconfig gives for a style such as "sans", preferring a font that has these characters.
/// Throws if there is no font at all.
Font system_font(const char* style, std::u32string_view characters);

/// What fontconfig gives for serif, sans-serif and monospace in a few styles, preferring fonts that
/// have these characters. Throws if there is no font at all.
std::vector<Font> system_fonts(std::u32string_view characters);

}  // namespace headrace::typeset
