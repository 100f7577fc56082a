#include "terminal/like_notes.hpp"

#include <fmt/format.h>

#include <utility>

#include "terminal/console.hpp"
#include "terminal/text.hpp"

namespace headrace::terminal {

void LikeNotes::add(std::string_view heading, std::string_view noun, std::string subject,
                    std::string_view reason) {
  const auto [place, is_new] =
      places_.try_emplace(fmt::format("{}: {}", heading, reason), kinds_.size());
  if (is_new) kinds_.push_back({std::string(heading), std::string(noun), std::string(reason)});
  kinds_[place->second].subjects.push_back(std::move(subject));
}

void LikeNotes::print() {
  constexpr std::size_t most_lines = 10;
  places_.clear();
  for (const auto& [heading, noun, reason, subjects] : std::exchange(kinds_, {})) {
    if (subjects.size() > most_lines) {
      print_note(fmt::format("{}: {}, such as {}, {} and {}. For each, {}", heading,
                             counted(std::ssize(subjects), noun), in_quotes(subjects[0]),
                             in_quotes(subjects[1]), in_quotes(subjects[2]), reason));
      continue;
    }
    for (const std::string& subject : subjects) {
      print_note(fmt::format("{}: {}: {}", heading, printable(subject), reason));
    }
  }
}

}  // namespace headrace::terminal
