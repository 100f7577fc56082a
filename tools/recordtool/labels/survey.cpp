#include "recordtool/labels/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <unordered_set>
#include <utility>

#include "lib/base/text.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::size_t top_rows = 32;

Survey survey_dialect(std::string_view text, const Dialect& dialect, const ImageNames& images) {
  Survey survey{.dialect = dialect};
  // Each image counts once, or a column of classes 0 to 9 would pass for the names of 0.png on.
  std::unordered_set<std::size_t> counted;
  for_each_row(text, dialect, images, [&](const Row& row) {
    if (survey.top.size() < top_rows) survey.top.push_back(row);
    survey.misquoted = survey.misquoted || row.misquoted;
    if (row.cells.size() < 2 || (dialect.is_list() && row.cells[1].empty())) return;
    const std::size_t columns = dialect.is_list() ? 1 : row.cells.size();
    for (std::size_t column = 0; column < columns; ++column) {
      const auto match = images.find(row.cells[column]);
      if (!match || !counted.insert(column * images.paths().size() + match->image).second) continue;
      if (column >= survey.scores.size()) survey.scores.resize(column + 1);
      survey.scores[column] += match->has_extension ? 2 : 1;
      if (survey.first_match == 0) survey.first_match = row.line;
      survey.has_extensions = survey.has_extensions || match->has_extension;
    }
  });
  return survey;
}

// Spreadsheets quote cells between tabs, and scripts do not. One stray quote shows a script's hand.
Survey survey_separator(std::string_view text, char separator, const ImageNames& images,
                        const LabelFormat& format) {
  Survey survey = survey_dialect(text, {separator, format.quoted.value_or(true)}, images);
  if (separator != '\t' || !survey.misquoted || format.quoted) return survey;
  Survey literal = survey_dialect(text, {.separator = separator, .quoted = false}, images);
  return literal.best_score() >= survey.best_score() ? literal : survey;
}

[[noreturn]] void refuse_strange_names(const Survey& survey, const ImageNames& images) {
  if (survey.top.empty()) throw Error("it is empty.");
  const Row& last = survey.top.back();
  throw Error(fmt::format(
      "no line has both the name of an image and a label. Line {} is {}, and the images are {}.",
      with_commas(last.line), in_quotes(last.text, 80), quoted_list(images.paths())));
}

}  // namespace

std::int64_t Survey::best_score() const { return scores.empty() ? 0 : std::ranges::max(scores); }

Survey survey_labels(std::string_view text, const ImageNames& images, const LabelFormat& format) {
  std::vector<Survey> surveys;
  // A list comes last, as it also fits "x.png , label" and most files with tabs.
  for (const char separator : {'\t', ',', ';', ' '}) {
    const bool may_fit = separator == ' ' || text.find(separator) != std::string_view::npos;
    if (format.separator ? separator == *format.separator : may_fit) {
      surveys.push_back(survey_separator(text, separator, images, format));
    }
  }
  const auto best = std::ranges::max_element(surveys, {}, &Survey::best_score);
  if (best->best_score() == 0) refuse_strange_names(surveys.back(), images);
  for (auto other = best + 1; other != surveys.end(); ++other) {
    if (other->dialect.is_list() || other->best_score() < best->best_score()) continue;
    refuse_line(best->first_match,
                fmt::format("it names an image whether {} or {} separate the cells. Say which "
                            "with --separator.",
                            separator_name(best->dialect.separator),
                            separator_name(other->dialect.separator)));
  }
  return std::move(*best);
}

std::string_view separator_name(char separator) {
  if (separator == ',') return "commas";
  if (separator == ';') return "semicolons";
  return separator == '\t' ? "tabs" : "spaces";
}

}  // namespace headrace::recordtool
