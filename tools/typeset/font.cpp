#include "typeset/font.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fontconfig/fontconfig.h>
#include <ft2build.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "terminal/console.hpp"

#include FT_FREETYPE_H

namespace headrace::typeset {
namespace {

struct PlacedGlyph {
  int left = 0;
  int top = 0;  // Downwards from the baseline.
  Bitmap bitmap;
};

PlacedGlyph placed(const FT_GlyphSlotRec& slot, int pen) {
  const FT_Bitmap& source = slot.bitmap;
  Bitmap bitmap{.width = static_cast<int>(source.width), .height = static_cast<int>(source.rows)};
  for (std::ptrdiff_t row = 0; row < bitmap.height; ++row) {
    const unsigned char* first = source.buffer + row * source.pitch;
    bitmap.pixels.insert(bitmap.pixels.end(), first, first + source.width);
  }
  return {pen + slot.bitmap_left, -slot.bitmap_top, std::move(bitmap)};
}

Bitmap pasted(const std::vector<PlacedGlyph>& glyphs, int margin) {
  int left = 0;
  int right = 1;
  int top = -1;
  int bottom = 0;
  for (const PlacedGlyph& glyph : glyphs) {
    left = std::min(left, glyph.left);
    right = std::max(right, glyph.left + glyph.bitmap.width);
    top = std::min(top, glyph.top);
    bottom = std::max(bottom, glyph.top + glyph.bitmap.height);
  }
  Bitmap line{.width = right - left + 2 * margin,
              .height = bottom - top + 2 * margin,
              .baseline = margin - top};
  line.pixels.resize(static_cast<std::size_t>(line.width) * line.height);
  for (const PlacedGlyph& glyph : glyphs) {
    auto ink = glyph.bitmap.pixels.begin();
    for (std::ptrdiff_t row = 0; row < glyph.bitmap.height; ++row) {
      auto to = line.pixels.begin() + (glyph.top - top + margin + row) * line.width + glyph.left -
                left + margin;
      for (int column = 0; column < glyph.bitmap.width; ++column, ++to, ++ink) {
        *to = std::max(*to, *ink);
      }
    }
  }
  return line;
}

template <typename Object>
auto owned(Object* object, void (*destroy)(Object*)) {
  return std::unique_ptr<Object, void (*)(Object*)>(object, destroy);
}

using FontFile = std::pair<std::string, int>;

std::optional<FontFile> best_match(FcConfig* config, const char* style, const FcCharSet* wanted) {
  const auto pattern =
      owned(FcNameParse(reinterpret_cast<const FcChar8*>(style)), FcPatternDestroy);
  FcPatternAddCharSet(pattern.get(), FC_CHARSET, wanted);
  FcPatternAddBool(pattern.get(), FC_SCALABLE, FcTrue);
  FcConfigSubstitute(config, pattern.get(), FcMatchPattern);
  FcDefaultSubstitute(pattern.get());
  FcResult result = FcResultNoMatch;
  const auto match = owned(FcFontMatch(config, pattern.get(), &result), FcPatternDestroy);
  FcChar8* path = nullptr;
  if (!match || FcPatternGetString(match.get(), FC_FILE, 0, &path) != FcResultMatch)
    return std::nullopt;
  int index = 0;
  FcPatternGetInteger(match.get(), FC_INDEX, 0, &index);
  return FontFile(reinterpret_cast<const char*>(path), index);
}

/// A wheel has a font beside its copy of Fontconfig, for machines that have none.
void add_bundled_fonts(FcConfig* config) {
  Dl_info fontconfig{};
  if (dladdr(reinterpret_cast<void*>(&FcConfigAppFontAddDir), &fontconfig) == 0) return;
  const auto folder = std::filesystem::path(fontconfig.dli_fname).parent_path() / "headrace-fonts";
  if (!std::filesystem::exists(folder)) return;
  FcConfigAppFontAddDir(config, reinterpret_cast<const FcChar8*>(folder.c_str()));
}

std::set<FontFile> best_matches(std::initializer_list<const char*> styles,
                                std::u32string_view characters) {
  const auto wanted = owned(FcCharSetCreate(), FcCharSetDestroy);
  for (const char32_t character : characters) FcCharSetAddChar(wanted.get(), character);
  std::set<FontFile> files;
  // Fontconfig remarks on every old or missing configuration file, and on a cache it cannot write.
  terminal::without_log([&] {
    const auto config = owned(FcInitLoadConfigAndFonts(), FcConfigDestroy);
    if (!config) return;
    add_bundled_fonts(config.get());
    for (const char* style : styles) {
      if (const auto file = best_match(config.get(), style, wanted.get())) files.insert(*file);
    }
  });
  return files;
}

}  // namespace

Font::Font(const std::string& path, int index) : path_(path) {
  if (!std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(
        fmt::format("{}: there is no such font file. `fc-list` shows some.", path));
  }
  FT_Library library = nullptr;
  check(FT_Init_FreeType(&library));
  library_.reset(library, FT_Done_FreeType);
  FT_Face face = nullptr;
  check(FT_New_Face(library, path.c_str(), index, &face));
  face_.reset(face, [keep = library_](FT_Face done) { FT_Done_Face(done); });
  if (!FT_IS_SCALABLE(face)) check(FT_Err_Invalid_Outline);
}

void Font::check(int error) const {
  if (error == 0) return;
  throw std::runtime_error(
      fmt::format("{}: FreeType cannot draw with it (error {}). Give a TrueType or OpenType font.",
                  path_, error));
}

bool Font::has(char32_t character) const { return FT_Get_Char_Index(face_.get(), character) != 0; }

Bitmap Font::render(std::u32string_view text, const Setting& setting) {
  constexpr FT_Pos pixel = 64;  // FreeType's unit is a 64th.
  FT_Face face = face_.get();
  check(FT_Set_Pixel_Sizes(face, 0, setting.size));
  std::vector<PlacedGlyph> glyphs;
  FT_Pos pen = 0;
  FT_UInt previous = 0;
  for (const char32_t character : text) {
    const FT_UInt glyph = FT_Get_Char_Index(face, character);
    FT_Vector kerning{};
    check(
        FT_Get_Kerning(face, std::exchange(previous, glyph), glyph, FT_KERNING_UNFITTED, &kerning));
    pen += kerning.x;
    check(FT_Load_Glyph(face, glyph, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP));
    glyphs.push_back(placed(*face->glyph, static_cast<int>(pen / pixel)));
    const int spacing = character == U' ' ? setting.word_spacing : setting.letter_spacing;
    if (face->glyph->advance.x > 0) pen += face->glyph->advance.x + spacing * pixel;
  }
  return pasted(glyphs, setting.margin);
}

Font system_font(const char* style, std::u32string_view characters) {
  const std::set<FontFile> files = best_matches({style}, characters);
  if (files.empty()) throw std::runtime_error("No font is installed. Install fonts-dejavu-core.");
  return Font(files.begin()->first, files.begin()->second);
}

std::vector<Font> system_fonts(std::u32string_view characters) {
  const std::set<FontFile> files = best_matches(
      {"serif", "serif:bold", "serif:italic", "sans", "sans:bold", "mono"}, characters);
  if (files.empty()) {
    throw std::runtime_error("No font is installed. Install fonts-dejavu-core, or give --font.");
  }
  std::vector<Font> fonts;
  fonts.reserve(files.size());
  for (const auto& [path, index] : files) fonts.emplace_back(path, index);
  return fonts;
}

}  // namespace headrace::typeset
