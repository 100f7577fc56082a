#include "recordtool/convert/class_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/error.hpp>
#include <sstream>

#include "lib/base/text.hpp"
#include "recordtool/text/text_file.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {

std::optional<std::int64_t> whole_number_in(std::string_view label) {
  const std::size_t digits = std::min(label.find_first_not_of("0123456789"), label.size());
  if (digits == 0 || digits > 6) return std::nullopt;
  // "1,000" may be a thousand, and "1e3" a name. NumPy writes "1.000000000000000000e+03".
  const std::string_view rest = label.substr(digits);
  if (rest == ",0" || rest == ",00") {
    label = label.substr(0, digits);
  } else if (!rest.empty() && !rest.starts_with('.') && rest.find('+') != 1) {
    return std::nullopt;
  }
  double value = 0;
  const auto [end, failure] = std::from_chars(label.data(), label.data() + label.size(), value);
  if (failure != std::errc() || end != label.data() + label.size()) return std::nullopt;
  if (value >= 1e6 || value != std::floor(value)) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

ClassList::ClassList(std::vector<std::string> names) : names_(std::move(names)) {
  for (std::int64_t number = 0; number < std::ssize(names_); ++number) {
    const std::string& name = names_[number];
    if (name.find_first_of("\r\n") != std::string::npos || !is_utf8(name)) {
      throw Error(
          fmt::format("the class {} needs a name that is one line of UTF-8.", in_quotes(name)));
    }
    const auto [first, is_new] = by_name_.emplace(name, number);
    if (!is_new) {
      throw Error(fmt::format("the class {} is in line {} and in line {}. Rename one of them.",
                              in_quotes(name), with_commas(first->second + 1),
                              with_commas(number + 1)));
    }
    if (const auto value = whole_number_in(name)) by_value_.emplace(*value, number);
  }
}

ClassList ClassList::parse(std::string_view bytes) {
  if (!is_utf8(bytes) || bytes.find('\0') != std::string_view::npos) {
    throw Error("it is not UTF-8 text. Save it as that.");
  }
  std::istringstream lines(decode_text(bytes, "UTF-8"));
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line);) names.push_back(composed(trimmed(line)));
  while (!names.empty() && names.back().empty()) names.pop_back();
  if (names.empty()) throw Error("it is empty. It needs the name of a class in each line.");
  if (const auto blank = std::ranges::find(names, ""); blank != names.end()) {
    throw Error(fmt::format(
        "line {} is blank, and a class's number is its line's, from 0. Remove the line, or put a "
        "name there to keep the number free.",
        with_commas(blank - names.begin() + 1)));
  }
  return ClassList(std::move(names));
}

std::optional<std::int64_t> ClassList::number_of(std::string_view label) const {
  for (const std::string_view name : {label, trimmed(label)}) {
    if (const auto named = by_name_.find(name); named != by_name_.end()) return named->second;
  }
  const auto valued = by_value_.find(whole_number_in(label).value_or(-1));
  return valued == by_value_.end() ? std::nullopt : std::optional(valued->second);
}

std::string class_list_text(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += name + '\n';
  return text;
}

}  // namespace headrace::recordtool
