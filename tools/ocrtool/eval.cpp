#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/text.hpp"
#include "ocr/error_rate.hpp"
#include "ocr/model_file.hpp"
#include "ocr/reading.hpp"
#include "ocrtool/commands.hpp"
#include "ocrtool/report.hpp"
#include "terminal/console.hpp"
#include "terminal/progress.hpp"

namespace headrace::ocrtool {
namespace {

void print_errors(const ocr::ErrorCounts& errors, bool json) {
  if (json) {
    terminal::print_line(as_json_line({{"cer", errors.cer()},
                                       {"wer", errors.wer()},
                                       {"lines", errors.lines},
                                       {"characters", errors.characters},
                                       {"character_errors", errors.character_errors},
                                       {"words", errors.words},
                                       {"word_errors", errors.word_errors}}));
    return;
  }
  terminal::print_line(fmt::format(
      "CER {}: {} in {} of {}", as_percent(errors.cer()), counted(errors.character_errors, "error"),
      counted(errors.characters, "character"), counted(errors.lines, "line")));
  terminal::print_line(fmt::format("WER {}: {} in {}", as_percent(errors.wer()),
                                   counted(errors.word_errors, "error"),
                                   counted(errors.words, "word")));
}

}  // namespace

int eval(const EvalOptions& options) {
  const ocr::Model model = ocr::load_model(options.model);
  const Dataset lines = ocr::transcribed_lines(tfrecord(options.records), options.keys);
  const int threads = options.hardware.threads;
  const auto backend = options.hardware.open_and_tell(model.architecture());
  backend->set_state({.weights = model.weights});

  ocr::ErrorCounts errors;
  ocr::CharacterCounts characters;
  terminal::ProgressBar bar("lines");
  ocr::read_lines(*backend, model, lines, threads, [&](const ocr::Reading& line) {
    if (errors.lines < options.show) {
      bar.clear();
      terminal::print_line(fmt::format("{}\n  truth  {}\n  read   {}", printable(line.name),
                                       shown(line.truth), shown(line.text)));
      terminal::flush_output();
    }
    errors.add(line.text, line.truth);
    for (const char32_t character : line.truth) ++characters[character];
    bar.update({.done = errors.lines, .status = "CER " + as_percent(errors.cer())});
  });
  bar.clear();
  require_lines(errors.lines, options.records);
  warn_of_unseen(characters, model.alphabet, "these lines have");
  print_errors(errors, options.json);
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool
