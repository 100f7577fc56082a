#include "ocr/survey.hpp"

#include <atomic>

#include "ocr/label.hpp"
#include "ocr/lines.hpp"
#include "ocr/unicode.hpp"

namespace headrace::ocr {

Survey survey_lines(const Dataset& lines, const Framing& framing, int threads,
                    const std::function<void(std::int64_t)>& on_line) {
  std::atomic<std::int64_t> image_bytes = 0;
  const Dataset weighed = lines.map(
      [&](Element& line) { image_bytes += std::ssize(line["image"].item<std::string>()); });
  Survey survey;
  for (const Element& line : framed(weighed, framing).iterate({.threads = threads})) {
    const std::u32string text = as_text(line["text"].values<std::int32_t>());
    for (const char32_t character : text) ++survey.characters[character];
    const std::int64_t frames = line["frames"].shape()[0];
    if (frames < frames_needed(text)) {
      survey.unlearnable.push_back({line["name"].item<std::string>(), frames, frames_needed(text)});
    }
    on_line(++survey.lines);
  }
  survey.image_bytes = image_bytes;
  return survey;
}

std::u32string Survey::alphabet() const {
  std::u32string found;
  for (const auto& [character, count] : characters) found.push_back(character);
  return found;
}

bool Survey::right_to_left() const {
  std::map<Direction, std::int64_t> letters;
  for (const auto& [character, count] : characters) letters[direction_of(character)] += count;
  return letters[Direction::right_to_left] > letters[Direction::left_to_right];
}

CharacterCounts outside_alphabet(CharacterCounts characters, std::u32string_view alphabet) {
  for (const char32_t character : alphabet) characters.erase(character);
  return characters;
}

}  // namespace headrace::ocr
