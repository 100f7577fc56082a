#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::terminal {

/// Gathers warnings for standard error, so that many of one kind take one line.
class LikeNotes {
 public:
  /// Alone, it prints as "HEADING: SUBJECT: REASON". Notes are alike if only their subjects differ,
  /// and `noun` says what those are. The subject is escaped here, and the reason must be safe.
  void add(std::string_view heading, std::string_view noun, std::string subject,
           std::string_view reason);

  /// Prints those that were added since the last call, kind by kind.
  void print();

 private:
  struct Kind {
    std::string heading;
    std::string noun;
    std::string reason;
    std::vector<std::string> subjects{};
  };

  std::vector<Kind> kinds_;
  std::map<std::string, std::size_t> places_;  // In kinds_, by heading and reason.
};

}  // namespace headrace::terminal
