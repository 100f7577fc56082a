#include <fmt/format.h>

#include <map>

#include "ocr/cli/commands.hpp"
#include "ocr/cli/report.hpp"
#include "ocr/cli/sources.hpp"
#include "ocr/decode/confusions.hpp"
#include "ocr/decode/error_rate.hpp"
#include "ocr/decode/reading.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"
#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocrtool {
namespace {

void print_beside_truth(std::string_view heading, const ocr::Reading& line) {
  terminal::print_line(fmt::format("{}\n  truth  {}\n  read   {}", printable(heading),
                                   shown(line.truth), shown(line.text)));
}

/// What eval learns from the readings.
class Assessment {
 public:
  explicit Assessment(const EvalOptions& options) : options_(options) {}

  void add(const ocr::Reading& line) {
    const std::int64_t errors = totals_.add(line.text, line.truth);
    if (errors == 0) return;
    ++wrong_lines_;
    if (options_.confusions > 0) confusions_.add(line.text, line.truth);
    worst_.emplace(errors, line);
    if (std::ssize(worst_) > options_.worst) worst_.erase(std::prev(worst_.end()));
  }

  const ocr::ErrorCounts& totals() const { return totals_; }

  void print() const {
    print_rates();
    print_confusions();
    if (!worst_.empty()) terminal::print_line("\nWorst lines:");
    for (const auto& [errors, line] : worst_) {
      print_beside_truth(fmt::format("{}: {}", line.name, counted(errors, "error")), line);
    }
  }

  Json as_json(int beam_width) const {
    auto confusions = Json::array();
    for (const auto& [truth, read, count] : confusions_.commonest(options_.confusions)) {
      confusions.push_back({{"truth", to_utf8(truth)}, {"text", to_utf8(read)}, {"count", count}});
    }
    auto worst = Json::array();
    for (const auto& [errors, line] : worst_) {
      worst.push_back({{"path", line.name},
                       {"truth", to_utf8(line.truth)},
                       {"text", to_utf8(line.text)},
                       {"errors", errors}});
    }
    return {{"cer", totals_.cer()},
            {"wer", totals_.wer()},
            {"label_error_rate", totals_.label_error_rate()},
            {"lines", totals_.lines},
            {"wrong_lines", wrong_lines_},
            {"characters", totals_.characters},
            {"character_errors", totals_.character_errors},
            {"words", totals_.words},
            {"word_errors", totals_.word_errors},
            {"beam_width", beam_width},
            {"confusions", confusions},
            {"worst_lines", worst}};
  }

 private:
  void print_rates() const {
    terminal::print_line(fmt::format("CER {}: {} in {} of {}", as_percent(totals_.cer()),
                                     counted(totals_.character_errors, "error"),
                                     counted(totals_.characters, "character"),
                                     counted(totals_.lines, "line")));
    terminal::print_line(fmt::format("WER {}: {} in {}", as_percent(totals_.wer()),
                                     counted(totals_.word_errors, "error"),
                                     counted(totals_.words, "word")));
    terminal::print_line(fmt::format("Mean label error rate {}: errors in {}",
                                     as_percent(totals_.label_error_rate()),
                                     counted(wrong_lines_, "line")));
  }

  void print_confusions() const {
    const std::vector<ocr::Confusion> commonest = confusions_.commonest(options_.confusions);
    if (!commonest.empty()) terminal::print_line("\nCommonest confusions:");
    const auto name = [](const std::u32string& side) {
      return side == U" " ? "space" : printable(character_name(side.front()));
    };
    for (const auto& [truth, read, count] : commonest) {
      std::string what;
      if (truth.empty()) {
        what = name(read) + " added";
      } else {
        what = name(truth) + (read.empty() ? " dropped" : " read as " + name(read));
      }
      terminal::print_line(fmt::format("{:>7}  {}", with_commas(count), what));
    }
  }

  const EvalOptions& options_;
  ocr::ErrorCounts totals_;
  std::int64_t wrong_lines_ = 0;
  ocr::Confusions confusions_;
  std::multimap<std::int64_t, ocr::Reading, std::greater<>> worst_;  // By their errors.
};

}  // namespace

int eval(const EvalOptions& options) {
  const ocr::Model model = options.model.load();
  const Dataset lines = ocr::transcribed_lines(open_records(options.records), options.keys);
  const auto backend = options.hardware.open_and_tell(model.architecture());
  backend->set_state({.weights = model.weights});

  Assessment assessment(options);
  const ocr::ErrorCounts& totals = assessment.totals();
  ocr::CharacterCounts characters;
  std::int64_t several = 0;
  std::string first_several;
  terminal::ProgressBar bar("lines");
  ocr::read_lines(*backend, model, lines, options.hardware.threads, [&](const ocr::Reading& line) {
    if (totals.lines < options.show) {
      bar.clear();
      print_beside_truth(line.name, line);
      terminal::flush_output();
    }
    if (line.several_lines && several++ == 0) first_several = line.name;
    assessment.add(line);
    for (const char32_t character : line.truth) characters[character].add(line.name);
    bar.update({.done = totals.lines, .status = "CER " + as_percent(totals.cer())});
  });
  bar.clear();
  require_lines(totals.lines, options.records);
  if (several > 0) {
    terminal::print_note(fmt::format(
        "warning: {} shows several lines of text, so all its text counts as errors ({} in all).",
        printable(first_several), counted(several, "such image")));
  }
  warn_of_unseen(characters, model.alphabet, "these lines have");
  if (options.json) {
    print_json(assessment.as_json(model.beam_width));
  } else {
    assessment.print();
  }
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool
