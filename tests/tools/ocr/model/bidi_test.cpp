#include "unicode/bidi.hpp"

#include <doctest/doctest.h>

#include <headrace/random.hpp>

#include "unicode/unicode.hpp"

namespace headrace {
namespace {

/// As in the examples of Unicode's annex 9, capitals stand for right-to-left letters. Here they are
/// Hebrew, and Z is Arabic. A ^ is a combining mark.
std::u32string mixed(std::string_view ascii) {
  std::u32string text(ascii.begin(), ascii.end());
  for (char32_t& character : text) {
    if (character == U'^') character = U'\u0301';
    if (character == U'Z') character = U'\u0639';
    if (character >= U'A' && character < U'Z') character += U'\u05d0' - U'A';
  }
  return text;
}

void check_scan(const Scan& scan, std::string_view reading, std::string_view scanned) {
  CAPTURE(reading);
  CHECK(to_utf8(text_of(scan.of_reading(mixed(reading)))) == to_utf8(mixed(scanned)));
  CHECK(to_utf8(text_of(scan.to_reading(mixed(scanned)))) == to_utf8(mixed(reading)));
}

TEST_CASE("A line is displayed from the left, with its brackets mirrored and its letters joined") {
  CHECK(as_displayed(mixed("AB (CD) 12 EF")) == mixed("FE 12 (DC) BA"));
  CHECK(as_displayed(mixed("car is THE CAR in arabic")) == mixed("car is RAC EHT in arabic"));
  CHECK(as_displayed(U"\u0628\u0628\u200f") == U"\ufe90\ufe91");
  CHECK(as_displayed(U"").empty());
}

TEST_CASE("A scan meets numbers and words of the other direction backwards") {
  const Scan from_right{.right_to_left = true, .alphabet = U"()"};
  check_scan(from_right, "", "");
  check_scan(from_right, "AB 123 CD abc EF.", "AB 321 CD cba EF.");
  check_scan(from_right, "A^B (1,5%) D e^x C", "A^B (%5,1) D xe^ C");
  check_scan(from_right, "A windows 10 B", "A 01 swodniw B");
  check_scan(from_right, "A f(x) g B", "A g (x)f B");
  check_scan(from_right, "A 12-34 B", "A 43-21 B");
  check_scan(from_right, "Z 12-34 Z", "Z 21-43 Z");
  check_scan(from_right, "only latin.", ".nital ylno");
  check_scan({.right_to_left = true, .alphabet = U"("}, "A a(b", "A b(a");

  check_scan({}, "plain (text), 12.", "plain (text), 12.");
  check_scan({}, "see ABC^ DE, then", "see ED C^BA, then");
}

TEST_CASE("The way back gives a text that looks the same, from the characters that it names") {
  const std::vector<std::string_view> words{"ABC", "D^E,", "ab", "cd.", "12", "3.5", "(AB)", "-"};
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const Scan scan{.right_to_left = round % 2 == 0, .alphabet = U"()"};
    std::string text = scan.right_to_left ? "A" : "a";
    for (int i = 0; i < 4; ++i) text.append(" ").append(words[random.below(std::ssize(words))]);
    CAPTURE(text);
    const std::u32string scanned = text_of(scan.of_reading(mixed(text)));
    const std::vector<Placed> read = scan.to_reading(scanned);
    CHECK(text_of(scan.of_reading(text_of(read))) == scanned);
    for (const auto& [character, source] : read) {
      if (character != U'(' && character != U')') CHECK(scanned.at(source) == character);
    }
  }
}

}  // namespace
}  // namespace headrace
