#include "ocr/error_rate.hpp"

#include "ocr/unicode.hpp"

namespace headrace::ocr {
namespace {

double error_share(std::int64_t errors, std::int64_t units) {
  return static_cast<double>(errors) / static_cast<double>(std::max<std::int64_t>(units, 1));
}

}  // namespace

void ErrorCounts::add(std::u32string_view reading, std::u32string_view truth) {
  const std::u32string read = composed(reading);
  const std::u32string right = composed(truth);
  const std::vector<std::u32string_view> right_words = words_of(right);
  ++lines;
  characters += std::ssize(right);
  character_errors += edit_distance(read, right);
  words += std::ssize(right_words);
  word_errors += edit_distance(words_of(read), right_words);
}

double ErrorCounts::cer() const { return error_share(character_errors, characters); }

double ErrorCounts::wer() const { return error_share(word_errors, words); }

}  // namespace headrace::ocr
