#include "ocr/cli/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "terminal/console.hpp"
#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {

std::string as_percent(double fraction) { return fmt::format("{:.2f}%", 100 * fraction); }

std::string shown(std::u32string_view text) { return printable(to_utf8(text)); }

std::string listed(const ocr::CharacterCounts& characters) {
  constexpr std::size_t most_lines = 20;
  std::vector<std::string> entries;
  for (const auto& [character, seen] : characters) {
    entries.push_back(fmt::format("{} x {}, first in {}", printable(character_name(character)),
                                  with_commas(seen.count), printable(seen.first_line)));
  }
  return fmt::format("\n  {}", fmt::join(entries, entries.size() <= most_lines ? "\n  " : "; "));
}

void warn_of_unseen(const ocr::CharacterCounts& characters, std::u32string_view alphabet,
                    std::string_view where) {
  const ocr::CharacterCounts unseen = ocr::outside_alphabet(characters, alphabet);
  if (unseen.empty()) return;
  terminal::print_note(
      fmt::format("warning: {} characters that training never saw, which count as errors:{}", where,
                  listed(unseen)));
}

void require_lines(std::int64_t lines, const std::vector<std::string>& records) {
  if (lines > 0) return;
  throw std::runtime_error(fmt::format("There are no records in {}.", quoted_paths(records)));
}

}  // namespace headrace::ocrtool
