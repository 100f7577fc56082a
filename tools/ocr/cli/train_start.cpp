#include "ocr/cli/train_start.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "ocr/cli/report.hpp"
#include "ocr/cli/sources.hpp"
#include "ocr/model/model_file.hpp"
#include "ocr/training/fine_tuning.hpp"
#include "terminal/console.hpp"
#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {
namespace {

constexpr int usual_beam_width = 8;
constexpr float usual_language_weight = 0.3F;

Corpus open_corpus(const std::vector<std::string>& records, const TrainOptions& options) {
  // Shards often follow the books' order, so reading several at once helps the shuffle.
  const Dataset lines =
      ocr::transcribed_lines(open_records(records, {.num_parallel_reads = 8}), options.keys);
  terminal::ProgressBar bar("lines");
  ocr::Survey survey = ocr::survey_lines(lines, options.hardware.threads, [&](std::int64_t done) {
    bar.update({.done = done, .status = "reading"});
  });
  require_lines(survey.digest.lines, records);
  return {lines, std::move(survey)};
}

/// A line of text for each of this rank's share whose text cannot fit its frames.
std::string crowded_lines(const Corpus& corpus, const ocr::Framing& framing, int threads,
                          const ocr::Ranks& ranks) {
  terminal::ProgressBar bar("lines");
  const auto show = [&](std::int64_t done) {
    bar.update(done * ranks.count(), corpus.survey.digest.lines, "checking");
  };
  const Dataset share = corpus.lines.shard(ranks.count(), ranks.index());
  std::string list;
  for (const ocr::UnlearnableLine& line : ocr::unlearnable_lines(share, framing, threads, show)) {
    const std::string room = fmt::format("needs {}, has {}", counted(line.frames_needed, "frame"),
                                         with_commas(line.frames));
    list += fmt::format("  {}: {}\n", printable(line.name),
                        line.several_lines ? "shows several lines of text" : room);
  }
  return list;
}

/// Returns how many lines the chief has listed under `heading`, which takes their count.
std::int64_t list_crowded_lines(const Corpus& corpus, const ocr::Framing& framing, int threads,
                                ocr::Ranks& ranks, fmt::format_string<std::string> heading) {
  std::string list;
  for (const std::string& part : ranks.from_each(crowded_lines(corpus, framing, threads, ranks)))
    list += part;
  const std::int64_t count = std::ranges::count(list, '\n');
  if (count == 0 || !ranks.is_chief()) return count;
  constexpr int most_listed = 10;
  if (count > most_listed) {
    std::size_t end = 0;
    for (int i = 0; i < most_listed; ++i) end = list.find('\n', end) + 1;
    list = fmt::format("{}  and {} more\n", list.substr(0, end), with_commas(count - most_listed));
  }
  terminal::print_note(fmt::format(heading, counted(count, "line")));
  terminal::print_note(
      list + "Check that each shows one upright line. For narrow type, lower --frame-columns.");
  return count;
}

/// Collective. Every rank must give the same names.
void require_as_on_chief(const ocr::Settings& values, ocr::Ranks& ranks) {
  std::string differences;
  for (const auto& [name, own] : values) {
    const std::string chiefs = ranks.from_chief(own);
    if (own != chiefs)
      differences += fmt::format("\n  {} is {} here, and {} there", name, own, chiefs);
  }
  if (differences.empty()) return;
  throw std::runtime_error(fmt::format(
      "This rank differs from rank 0:{}\nGive every rank the same release, flags and records.",
      differences));
}

std::string describe_lines(const ocr::Digest& digest) {
  if (digest.lines == 0) return "unset";
  return fmt::format("{} with checksum {:08x}{:08x}", counted(digest.lines, "line"),
                     digest.text_checksum, digest.image_checksum);
}

/// As in "1 new character: a (U+0061) in 7.png", or empty if there are none.
std::string new_characters(const ocr::Survey& survey, const ocr::Model& model) {
  constexpr std::size_t most_named = 20;
  const ocr::CharacterCounts added = ocr::outside_alphabet(survey.characters, model.alphabet);
  if (added.empty()) return "";
  std::vector<std::string> names;
  for (const auto& [character, seen] : added) {
    names.push_back(printable(fmt::format("{} in {}", character_name(character), seen.first_line)));
  }
  if (names.size() > most_named) {
    names.resize(most_named);
    names.emplace_back("...");
  }
  return fmt::format("{}: {}", counted(std::ssize(added), "new character"), fmt::join(names, ", "));
}

ocr::Model fresh_model(const TrainOptions& options, const ocr::Survey& survey) {
  ocr::Model model = options.model;
  model.alphabet = survey.alphabet();
  model.bidirectional = true;
  model.framing.right_to_left = survey.right_to_left();
  model.weights = ocr::first_weights(model, options.recipe.seed);
  return model;
}

ocr::Model model_to_tune(const TrainOptions& options, const ocr::Survey& survey) {
  const std::string& path = *options.init_from;
  const ocr::Model model = ocr::load_model(path);
  const std::vector<std::string> changes = shape_changes(options, model);
  if (!changes.empty()) {
    throw std::runtime_error(fmt::format(
        "--init-from keeps the shape of {}, but:\n  {}\nLeave out the flags that differ.",
        printable(path), fmt::join(changes, "\n  ")));
  }
  const std::string added = new_characters(survey, model);
  terminal::print_note(fmt::format("Starting from {}, with {}.", printable(path),
                                   added.empty() ? "no new characters" : added));
  if (const std::optional<std::string> change = direction_change(options, model)) {
    terminal::print_note(fmt::format(
        "warning: {}. The model sees every letter mirrored, and must learn it anew.", *change));
  } else if (!options.direction && survey.right_to_left() != model.framing.right_to_left) {
    terminal::print_note(fmt::format(
        "It keeps reading from the {}, though most of these letters run the other way. --direction "
        "changes that.",
        model.framing.right_to_left ? "right" : "left"));
  }
  return ocr::with_characters(model, survey.alphabet());
}

void add_data_changes(std::vector<std::string>& changes, std::string_view flag,
                      const ocr::Digest& now, const ocr::Digest& then) {
  if (now.lines != then.lines) {
    changes.push_back(fmt::format("{} had {}, and now has {}", flag, counted(then.lines, "line"),
                                  with_commas(now.lines)));
  } else if (now.text_checksum != then.text_checksum && now.image_checksum != then.image_checksum) {
    changes.push_back(fmt::format("{} has other lines, or has them in another order", flag));
  } else if (now != then) {
    const bool text = now.text_checksum != then.text_checksum;
    changes.push_back(fmt::format("{} has other {}", flag, text ? "transcriptions" : "images"));
  }
}

ocr::Digest validation_digest(const Corpora& corpora) {
  return corpora.validation ? corpora.validation->survey.digest : ocr::Digest();
}

}  // namespace

void require_chiefs_flags(const TrainOptions& options, ocr::Ranks& ranks) {
  // First, since another release may have other flags.
  require_as_on_chief({{"the release", std::string(terminal::version())}}, ranks);
  require_as_on_chief(shared_flags(options), ranks);
}

Corpora open_corpora(const TrainOptions& options, ocr::Ranks& ranks) {
  Corpora corpora{.training = open_corpus(options.train, options)};
  if (!options.valid.empty()) corpora.validation = open_corpus(options.valid, options);
  require_as_on_chief({{"--train", describe_lines(corpora.training.survey.digest)},
                       {"--valid", describe_lines(validation_digest(corpora))}},
                      ranks);
  return corpora;
}

ocr::Checkpoint begin_run(const TrainOptions& options, const Corpora& corpora) {
  const ocr::Survey& survey = corpora.training.survey;
  if (survey.characters.empty()) {
    throw std::runtime_error("Every transcription is empty, so there is nothing to learn.");
  }
  ocr::Model model =
      options.init_from ? model_to_tune(options, survey) : fresh_model(options, survey);
  if (options.direction)
    model.framing.right_to_left = options.direction == Direction::right_to_left;
  if (model.language.counts().empty()) {
    model.beam_width = std::max(model.beam_width, usual_beam_width);
    model.language_weight = usual_language_weight;
  }
  ocr::learn_language(model, survey.texts.lines());
  if (options.language_weight == 0) model.language = {};
  return {.model = std::move(model),
          .training_lines = survey.digest,
          .validation_lines = validation_digest(corpora)};
}

void check_lines(const Corpora& corpora, const ocr::Model& model, int threads, ocr::Ranks& ranks) {
  const std::int64_t skipped =
      list_crowded_lines(corpora.training, model.framing, threads, ranks,
                         "warning: skipping {} with more text than the image has room for:");
  if (skipped == corpora.training.survey.digest.lines) {
    throw std::runtime_error("No line is left to learn from.");
  }
  if (!corpora.validation) return;
  list_crowded_lines(*corpora.validation, model.framing, threads, ranks,
                     "warning: --valid has {} with more text than the image has room for, which "
                     "cannot be read right:");
  if (!ranks.is_chief()) return;
  warn_of_unseen(corpora.validation->survey.characters, model.alphabet,
                 "the validation lines have");
}

void require_same_run(const TrainOptions& options, const Corpora& corpora,
                      const ocr::Checkpoint& checkpoint) {
  std::vector<std::string> changes = shape_changes(options, checkpoint.model);
  if (const auto change = direction_change(options, checkpoint.model)) changes.push_back(*change);
  std::ranges::copy(setting_changes(settings_of(options), checkpoint.settings).refused,
                    std::back_inserter(changes));
  add_data_changes(changes, "--train", corpora.training.survey.digest, checkpoint.training_lines);
  const std::string added = new_characters(corpora.training.survey, checkpoint.model);
  if (!added.empty()) changes.push_back("--train has " + added);
  add_data_changes(changes, "--valid", validation_digest(corpora), checkpoint.validation_lines);
  if (!changes.empty()) throw another_run(options, changes);
}

std::runtime_error another_run(const TrainOptions& options,
                               const std::vector<std::string>& changes) {
  return std::runtime_error(fmt::format(
      "{0} holds a run that this command cannot continue:\n  {1}\nUndo that, or choose another "
      "--model-dir. There, `--init-from {0}` fine-tunes this run's model.",
      printable(options.model_dir), fmt::join(changes, "\n  ")));
}

}  // namespace headrace::ocrtool
