#pragma once

// A script of three letters, which a tiny model learns in a moment.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::ocr::toy {

/// Seeded words of "a", "b" and "c", each holding all three.
std::vector<std::string> texts(int count, std::uint64_t seed);

/// A PNG of such a word. A letter is a block at the top, at the bottom, or of the full height.
std::string image(std::string_view word);

/// A PNG of white paper.
std::string blank_image(int width, int height);

/// A record as `recordtool convert` writes it, with an image of `word`.
Example example(std::string_view name, std::string_view word, std::string_view text);

}  // namespace headrace::ocr::toy
