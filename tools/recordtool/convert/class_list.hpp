#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::recordtool {

/// The value of a label such as "3", "003" or "3.0", if it is below 1,000,000. Longer ones are
/// dates and ids.
std::optional<std::int64_t> whole_number_in(std::string_view label);

/// The names of classes, by number.
class ClassList {
 public:
  /// Throws Error if a name is not one line of UTF-8, or is there twice.
  explicit ClassList(std::vector<std::string> names);

  /// From the bytes of a file of class_list_text(). Throws Error, naming the line, where a class's
  /// number would be in doubt.
  static ClassList parse(std::string_view bytes);

  /// Of the class with that name, or else of the one whose name is the same whole number.
  std::optional<std::int64_t> number_of(std::string_view label) const;

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::int64_t, std::less<>> by_name_;
  std::map<std::int64_t, std::int64_t> by_value_;
};

/// The name of class i in line i, from 0.
std::string class_list_text(const std::vector<std::string>& names);

}  // namespace headrace::recordtool
