#include "ocr/cli/prose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "ocr/model/read_file.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {
namespace {

using Words = std::vector<std::u32string_view>;

constexpr std::u32string_view small_words =
    U"the the the of of and and to a a in is it that was for on with as by at from or but not this "
    U"had were which they we you he she has be an all when there if so no our your his her than";

constexpr std::u32string_view large_words =
    U"water wheel river stone bridge valley channel gate meadow harbour forest island winter "
    U"summer "
    U"morning evening village market journey letter number page book paper printer margin chapter "
    U"question answer figure table measure weight length square circle engine copper silver iron "
    U"timber flour wheat barley oven kitchen window garden orchard horse oxen sheep fox jackdaw "
    U"zebra "
    U"lizard squirrel walnut juniper maple box jug quilt jacket velvet puzzle voyage anchor major "
    U"people family neighbour judge keeper miller weaver doctor queen citizen public company "
    U"office "
    U"history science music language example method system theory value effect object subject "
    U"prize "
    U"carry follow gather build turn flow grind open close write read count mix fix enjoy adjust "
    U"explain require observe believe remember happened walked brought thought began knew spoke "
    U"gave "
    U"looking making running falling working freezing shows takes moves keeps lives asks joins "
    U"exists "
    U"quick quiet lazy heavy narrow broad bright dark early late young old equal exact next sixty "
    U"seven twelve dozen half every many few several other yellow green black frozen useful "
    U"difficult "
    U"always never often perhaps quite just very slowly together again above below between through "
    U"beyond upon under without because although while before after don't it's won't o'clock";

std::u32string_view any_of(const Words& words, Random& random) {
  return words[random.below(std::ssize(words))];
}

std::u32string invented_word(Random& random) {
  static const Words starts =
      words_of(U"b c d f g h j k l m n p qu r s t v w x y z br ch cl dr fl gr ph pl sh sk st th");
  static const Words vowels = words_of(U"a a e e i i o o u u y ai ea ee oo ou");
  static const Words ends = words_of(U"b ck d ff g k l ll m n ng p r rn s ss t tt v w x z");
  std::u32string word;
  for (std::int64_t syllables = 1 + random.below(3); syllables > 0; --syllables) {
    if (random.below(6) > 0) word += any_of(starts, random);
    word += any_of(vowels, random);
    if (random.below(3) == 0) word += any_of(ends, random);
  }
  return word;
}

std::u32string made_up_number(Random& random) {
  std::string digits = std::to_string(random.below(random.below(2) == 0 ? 100 : 10'000));
  if (random.below(5) == 0) digits += fmt::format(".{}", random.below(100));
  return {digits.begin(), digits.end()};
}

std::u32string made_up_word(Random& random) {
  static const Words small = words_of(small_words);
  static const Words large = words_of(large_words);
  const std::int64_t kind = random.below(100);
  if (kind < 8) return made_up_number(random);
  if (kind < 35) return invented_word(random);
  return std::u32string(any_of(kind < 60 ? small : large, random));
}

std::u32string dressed(std::u32string word, Random& random) {
  static const Words marks = words_of(U", , , , . . . ; : ? !");
  if (random.below(5) == 0 && word.front() >= U'a') word.front() -= U'a' - U'A';
  const std::int64_t kind = random.below(100);
  if (kind < 2) return U'(' + word + U')';
  if (kind < 4) return U'"' + word + U'"';
  if (kind < 7) return word + U'-' + made_up_word(random);
  return kind < 25 ? word.append(any_of(marks, random)) : word;
}

constexpr std::size_t longest_line = 80;
constexpr std::uintmax_t max_text_bytes = 256U << 20U;

/// Breaks between words where it can, and anywhere in scripts that use no spaces.
void add_paragraph(std::u32string_view paragraph, std::int64_t number,
                   std::vector<TextLine>& lines) {
  const std::size_t first = lines.size();
  for (std::u32string_view word : words_of(paragraph)) {
    if (lines.size() > first && lines.back().text.size() + 1 + word.size() <= longest_line) {
      lines.back().text.append(U" ").append(word);
      continue;
    }
    for (; !word.empty(); word.remove_prefix(lines.back().text.size())) {
      lines.push_back({number, std::u32string(word.substr(0, longest_line))});
    }
  }
}

}  // namespace

std::u32string made_up_line(Random& random) {
  const std::int64_t length = 20 + random.below(25);
  std::u32string line = dressed(made_up_word(random), random);
  while (std::ssize(line) < length) line += U' ' + dressed(made_up_word(random), random);
  return line;
}

std::vector<TextLine> lines_of_text(const std::string& path) {
  const std::string bytes = ocr::read_whole_file(path, max_text_bytes);
  std::vector<TextLine> lines;
  std::string_view rest = bytes;
  for (std::int64_t number = 1; !rest.empty(); ++number) {
    const std::size_t size = std::min(rest.find_first_of("\r\n"), rest.size());
    std::optional<std::u32string> paragraph = from_utf8(rest.substr(0, size));
    if (!paragraph || paragraph->find(U'\0') != std::u32string::npos) {
      throw std::runtime_error(
          fmt::format("{}: line {} is not UTF-8. Save the file in that encoding.", path, number));
    }
    // Byte-order marks, zero-width spaces and soft hyphens leave no ink to learn from.
    std::erase_if(*paragraph, [](char32_t c) { return c == 0xfeff || c == 0x200b || c == 0xad; });
    add_paragraph(composed(*paragraph), number, lines);
    rest.remove_prefix(size);
    rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
  }
  if (lines.empty()) throw std::runtime_error(fmt::format("{} holds no text.", path));
  return lines;
}

}  // namespace headrace::ocrtool
