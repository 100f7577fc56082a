#include "ocr/data/survey.hpp"

#include <headrace/checksum.hpp>

#include "ocr/data/lines.hpp"
#include "ocr/model/label.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {

Survey survey_lines(const Dataset& lines, int threads,
                    const std::function<void(std::int64_t)>& on_line) {
  Survey survey;
  Digest& digest = survey.digest;
  for (const Element& line : lines.iterate({.threads = threads})) {
    const auto& name = line["name"].item<std::string>();
    for (const std::int32_t character : line["text"].values<std::int32_t>())
      survey.characters[character].add(name);
    survey.texts.add(as_text(line["text"].values<std::int32_t>()));
    survey.image_bytes += std::ssize(line["image"].item<std::string>());
    digest.text_checksum = checksum_of(line["text"], digest.text_checksum);
    digest.image_checksum = checksum_of(line["image"], digest.image_checksum);
    on_line(++digest.lines);
  }
  return survey;
}

std::vector<UnlearnableLine> unlearnable_lines(const Dataset& lines, const Framing& framing,
                                               int threads,
                                               const std::function<void(std::int64_t)>& on_line) {
  std::vector<UnlearnableLine> found;
  std::int64_t done = 0;
  for (const Element& line : framed(lines, framing).iterate({.threads = threads})) {
    const std::int64_t frames = line["frames"].shape()[0];
    const std::int64_t needed = frames_needed(line["text"].values<std::int32_t>());
    if (frames < needed) {
      found.push_back(
          {line["name"].item<std::string>(), frames, needed, shows_several_lines(line)});
    }
    on_line(++done);
  }
  return found;
}

std::u32string Survey::alphabet() const {
  std::u32string found;
  for (const auto& [character, seen] : characters) found.push_back(character);
  return found;
}

bool Survey::right_to_left() const {
  std::map<Direction, std::int64_t> letters;
  for (const auto& [character, seen] : characters) letters[direction_of(character)] += seen.count;
  return letters[Direction::right_to_left] > letters[Direction::left_to_right];
}

CharacterCounts outside_alphabet(CharacterCounts characters, std::u32string_view alphabet) {
  for (const char32_t character : alphabet) characters.erase(character);
  return characters;
}

}  // namespace headrace::ocr
