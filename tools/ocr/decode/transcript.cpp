#include "ocr/decode/transcript.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ocr/cpu/ctc.hpp"
#include "ocr/cpu/kernels.hpp"
#include "ocr/decode/beam_search.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

/// A class for each frame, blanks and repeats included.
using Path = std::vector<std::int64_t>;

Path likeliest_path(cpu::ConstView scores) {
  Path path(scores.rows);
  for (std::size_t frame = 0; frame < scores.rows; ++frame) {
    path[frame] = std::max_element(scores[frame], scores[frame] + scores.columns) - scores[frame];
  }
  return path;
}

/// Of those that spell `label`, by Viterbi's algorithm over the label with a blank around each
/// class.
Path likeliest_path(cpu::ConstView scores, std::span<const std::int64_t> label) {
  Path states(2 * label.size() + 1, static_cast<std::int64_t>(scores.columns) - 1);
  for (std::size_t i = 0; i < label.size(); ++i) states[2 * i + 1] = label[i];
  std::vector<double> best(states.size(), -std::numeric_limits<double>::infinity());
  best[0] = 0;
  std::vector<std::uint8_t> moves(scores.rows * states.size());
  for (std::size_t frame = 0; frame < scores.rows; ++frame) {
    for (std::size_t state = states.size(); state-- > 0;) {
      std::uint8_t move = state > 0 && best[state - 1] > best[state] ? 1 : 0;
      const bool may_jump = state > 1 && states[state] != states[state - 2];
      if (may_jump && best[state - 2] > best[state - move]) move = 2;
      best[state] = best[state - move] + scores[frame][states[state]];
      moves[frame * states.size() + state] = move;
    }
  }
  std::size_t state = states.size() - 1;
  if (state > 0 && best[state - 1] > best[state]) --state;
  Path path(scores.rows);
  for (std::size_t frame = scores.rows; frame-- > 0;) {
    path[frame] = states[state];
    state -= moves[frame * states.size() + state];
  }
  return path;
}

Path chosen_path(const Model& model, cpu::ConstView scores) {
  if (model.beam_width == 1) return likeliest_path(scores);
  const Guide guide{model.language, model.alphabet, model.language_weight};
  return likeliest_path(scores, beam_search(scores, model.beam_width, 1, guide).front().classes);
}

/// The frames in which a path spells one class.
struct Sighting {
  std::int64_t id;
  std::size_t first;
  std::size_t end;
  float log_probability;  // In the surest of them.
};

std::vector<Sighting> sightings_on(const Path& path, cpu::ConstView log_probabilities) {
  const auto blank = static_cast<std::int64_t>(log_probabilities.columns) - 1;
  std::vector<Sighting> sightings;
  for (std::size_t frame = 0; frame < path.size(); ++frame) {
    const std::int64_t id = path[frame];
    if (id == blank) continue;
    const float here = log_probabilities[frame][id];
    if (frame == 0 || id != path[frame - 1]) sightings.push_back({id, frame, frame, here});
    sightings.back().end = frame + 1;
    sightings.back().log_probability = std::max(sightings.back().log_probability, here);
  }
  return sightings;
}

Character character_at(const Sighting& sighting, char32_t character, const Ruler& ruler) {
  const auto edge = [&](std::size_t frame) {
    return std::clamp(ruler.start + ruler.step * static_cast<float>(frame), 0.0F, ruler.width);
  };
  return {.text = to_utf8({&character, 1}),
          .confidence = std::min(std::exp(sighting.log_probability), 1.0F),
          .left = std::min(edge(sighting.first), edge(sighting.end)),
          .right = std::max(edge(sighting.first), edge(sighting.end))};
}

/// An accent that NFC joins to the character before becomes a part of it, as it does in the text.
void append_composed(std::vector<Character>& characters, Character next) {
  if (!characters.empty()) {
    Character& last = characters.back();
    const std::string apart = last.text + next.text;
    const std::string joined = to_utf8(composed(from_utf8(apart).value_or(U"")));
    if (joined != apart) {
      last = {.text = joined,
              .confidence = std::min(last.confidence, next.confidence),
              .left = std::min(last.left, next.left),
              .right = std::max(last.right, next.right)};
      return;
    }
  }
  characters.push_back(std::move(next));
}

}  // namespace

Transcript transcribe(const Model& model, std::span<const float> scores, const Ruler& ruler) {
  const std::size_t classes = model.alphabet.size() + 1;
  std::vector<float> values(scores.begin(), scores.end());
  const cpu::View view{values.data(), values.size() / classes, classes, classes};
  for (std::size_t frame = 0; frame < view.rows; ++frame) cpu::log_softmax({view[frame], classes});
  const std::vector<Sighting> sightings = sightings_on(chosen_path(model, view), view);
  std::vector<std::int64_t> label(sightings.size());
  std::ranges::transform(sightings, label.begin(), &Sighting::id);

  Transcript transcript;
  for (const auto& [character, place] : model.in_reading_order(label)) {
    append_composed(transcript.characters, character_at(sightings[place], character, ruler));
  }
  transcript.text = to_utf8(model.spell(label));
  transcript.confidence = std::min(std::exp(cpu::ctc_log_probability(view, label)), 1.0);
  return transcript;
}

}  // namespace headrace::ocr
