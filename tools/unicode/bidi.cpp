#include "unicode/bidi.hpp"

#include <fribidi.h>

#include <new>
#include <vector>

namespace headrace {

std::u32string as_displayed(std::u32string_view text) {
  if (text.empty()) return {};
  const std::vector<FriBidiChar> logical(text.begin(), text.end());
  const auto size = static_cast<FriBidiStrIndex>(text.size());
  std::vector<FriBidiChar> glyphs(text.size());
  FriBidiParType base = FRIBIDI_PAR_ON;
  if (fribidi_log2vis(logical.data(), size, &base, glyphs.data(), nullptr, nullptr, nullptr) == 0) {
    throw std::bad_alloc();
  }
  glyphs.resize(fribidi_remove_bidi_marks(glyphs.data(), size, nullptr, nullptr, nullptr));
  return {glyphs.begin(), glyphs.end()};
}

}  // namespace headrace
