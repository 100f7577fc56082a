#include "ocr/decode/error_rate.hpp"

#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

double error_share(std::int64_t errors, std::int64_t units) {
  return static_cast<double>(errors) / static_cast<double>(std::max<std::int64_t>(units, 1));
}

}  // namespace

std::int64_t ErrorCounts::add(std::u32string_view reading, std::u32string_view truth) {
  const std::u32string read = composed(reading);
  const std::u32string right = composed(truth);
  const std::vector<std::u32string_view> right_words = words_of(right);
  const std::int64_t errors = edit_distance(read, right);
  ++lines;
  characters += std::ssize(right);
  character_errors += errors;
  summed_line_rates += error_share(errors, std::ssize(right));
  words += std::ssize(right_words);
  word_errors += edit_distance(words_of(read), right_words);
  return errors;
}

double ErrorCounts::cer() const { return error_share(character_errors, characters); }

double ErrorCounts::wer() const { return error_share(word_errors, words); }

double ErrorCounts::label_error_rate() const {
  return lines == 0 ? 0 : summed_line_rates / static_cast<double>(lines);
}

}  // namespace headrace::ocr
