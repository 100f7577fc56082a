// Label files. An input is either a file and the flags that go with it, or labels that are saved
// as a spreadsheet would save them, and must come back.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <optional>

#include "lib/base/text.hpp"
#include "recordtool/labels/label_file.hpp"
#include "recordtool/text/text_file.hpp"
#include "terminal/console.hpp"
#include "tests/fuzz/target.hpp"
#include "unicode/unicode.hpp"

namespace headrace::fuzz {
namespace {

using recordtool::LabelFile;
using recordtool::LabelFormat;

enum LabelInput : std::uint8_t { any_file, saved_sheet, label_inputs };

constexpr std::array separators{',', ';', '\t', ' '};
constexpr std::array encodings{"UTF-8", "windows-1252", "UTF-16"};
constexpr std::array columns{"", "1", "2", "3", "name", "text"};
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

const recordtool::ImageNames& images() {
  static const recordtool::ImageNames names(
      {"a.png", "b.bin.png", "1.png", "2.png", "scan 2.png", "sub/c.jpg", "top/c.jpg", "é.tif"},
      "scans");
  return names;
}

std::optional<LabelFile> parse_or_refuse(std::string_view bytes, const LabelFormat& format,
                                         const std::string& encoding = "UTF-8") {
  try {
    return recordtool::parse_label_file(bytes, images(), format, encoding);
  } catch (const Error&) {
    return {};
  } catch (const terminal::UsageError&) {
    return {};
  }
}

std::string replaced(std::string_view text, char old, std::string_view replacement) {
  std::string result;
  for (const char& byte : text) result += byte == old ? replacement : std::string_view(&byte, 1);
  return result;
}

LabelFormat choose_format(Choices& input) {
  LabelFormat format;
  if (const std::size_t i = input.below(separators.size() + 1))
    format.separator = separators[i - 1];
  if (const std::size_t i = input.below(3)) format.quoted = i == 1;
  format.name_column = columns[input.below(columns.size())];
  format.label_column = columns[input.below(columns.size())];
  return format;
}

void check_is_sound(const LabelFile& file) {
  require(file.labels.size() == images().paths().size(), "each image has a place for its label");
  for (const std::string& label : file.labels) {
    require(is_utf8(label) && composed(label) == label, "a label is UTF-8 in NFC");
    require(label.find_first_of({"\r\0", 2}) == label.npos, "a label has no return and no zero");
  }
  for (const LabelFile::Dispute& dispute : file.disputes) {
    require(file.labels.at(dispute.image).empty(), "a label in doubt is not used");
  }
}

void check_any_file(Choices& input) {
  const std::size_t encoding = input.below(encodings.size());
  const LabelFormat format = choose_format(input);
  const std::string_view bytes = input.take();
  const std::optional<LabelFile> file = parse_or_refuse(bytes, format, encodings[encoding]);
  if (!file) return;
  check_is_sound(*file);

  if (encoding != 0 || !is_utf8(bytes) || bytes.find('\r') != bytes.npos) return;
  const std::optional<LabelFile> from_windows =
      parse_or_refuse(std::string(byte_order_mark) + replaced(bytes, '\n', "\r\n"), format);
  require(from_windows && from_windows->labels == file->labels &&
              from_windows->strays.size() == file->strays.size(),
          "a byte-order mark and Windows's line ends change nothing");
}

std::string cell_of(std::string_view text, char separator) {
  const bool needs_quotes = text.find_first_of(std::string{separator, '"', '\n'}) != text.npos;
  return needs_quotes ? fmt::format("\"{}\"", replaced(text, '"', "\"\"")) : std::string(text);
}

void check_saved_sheet(Choices& input) {
  const char separator = separators[input.below(separators.size() - 1)];
  std::string sheet = input.below(2) == 0 ? fmt::format("name{}text\n", separator) : "";
  std::vector<std::string> labels;
  for (const std::string& path : images().paths()) {
    const std::string_view typed = input.take(input.below(32));
    const std::string label = composed(typed);
    if (!is_utf8(label) || label.find_first_of({"\r\0", 2}) != label.npos) return;
    if (label.find(byte_order_mark) != label.npos) return;
    labels.emplace_back(recordtool::trimmed(label));
    sheet += fmt::format("{}{}{}\n", path, separator, cell_of(typed, separator));
  }
  const std::optional<LabelFile> told = parse_or_refuse(sheet, {separator, true, "1", "2"});
  require(told && told->labels == labels, "with its flags, a sheet gives its labels");
  const std::optional<LabelFile> guessed = parse_or_refuse(sheet, {});
  require(!guessed || guessed->labels == labels, "without them, it does or is refused");
}

void check_labels(Choices input) {
  if (input.below(label_inputs) == any_file) {
    check_any_file(input);
  } else {
    check_saved_sheet(input);
  }
}

Seeds make_label_seeds() {
  const std::string without_flags = choice(any_file) + std::string(5, '\0');
  Seeds seeds;
  for (const char* file : {
           "name,text\na.png,One\nb,\"Two, \"\"three\"\"\"\nsub/c.jpg,\"Four\nfive\"\n",
           "sep=;\nA title\n;image;label;notes\n0;scans\\a.png;1,5;\n1;missing.png;2;x\n",
           "a.png\t\"Yes\" he said\n1\tYes, please\ne\xcc\x81.tif\tcafe\xcc\x81\n",
           "# A comment\nscan 2.png two words\n\"scan 2\" two\n2 three\na.png one\na.png two\n",
           "a ok 154 19 408 746 1661 89 A|line\nb err 154 19 408 746 1661 89 And|more\n",
           "a.png,Yes, please\nother/top/c.jpg,No\n",
       }) {
    seeds.push_back(without_flags + file);
  }
  seeds.push_back(without_flags + std::string("\xff\xfe"
                                              "1\0,\0x\0\n\0",
                                              10));
  for (std::size_t separator = 0; separator < 3; ++separator) {
    std::string sheet = choice(saved_sheet) + choice(separator) + choice(0);
    for (const std::string label : {"One", "a, b; c", "\"Two\"", "x\ty", "two\nlines", "# 2"}) {
      sheet += choice(label.size()) + label;
    }
    seeds.push_back(sheet);
  }
  return seeds;
}

}  // namespace

Target labels_target() { return {make_label_seeds, check_labels}; }

}  // namespace headrace::fuzz
