#include "sheet/captions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "sheet/fields.hpp"

namespace headrace::sheet {
namespace {

template <class Integer>
std::string class_name(const std::string& field, Integer number, const Options& options) {
  const auto names = options.class_names.find(field);
  const bool is_named = names != options.class_names.end() && std::cmp_greater_equal(number, 0) &&
                        std::cmp_less(number, names->second.size());
  return is_named ? names->second[number] : std::to_string(number);
}

// As mixup and cutmix make them.
bool holds_class_shares(const Tensor& tensor) {
  if (tensor.dtype() != DType::float32 || tensor.shape().rank() != 1 || tensor.size() < 2) {
    return false;
  }
  const std::span<const float> shares = tensor.values<float>();
  return std::ranges::min(shares) >= 0 &&
         std::abs(std::accumulate(shares.begin(), shares.end(), 0.0) - 1) < 1e-4;
}

// The two likeliest classes, but none that has only what smoothing gives to all.
std::string likeliest_classes(std::span<const float> shares, const std::string& field,
                              const Options& options) {
  std::vector<std::size_t> classes(shares.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::sort(classes, {}, [&](std::size_t i) { return std::pair(-shares[i], i); });
  const float least = shares.size() > 2 ? shares[classes.back()] : 0;
  std::vector<std::string> words;
  for (const std::size_t i : std::span(classes).first(2)) {
    if (shares[i] <= least) continue;
    words.push_back(fmt::format("{} ({:.0f}%)", class_name(field, i, options), 100 * shares[i]));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string caption_of(const Element& row, const std::string& name, const Options& options) {
  constexpr std::size_t most_values = 100;  // More than fit under an image.
  const Tensor& tensor = named_field(row, name);
  if (holds_class_shares(tensor)) return likeliest_classes(tensor.values<float>(), name, options);
  std::vector<std::string> words;
  for (std::size_t i = 0; i < std::min(tensor.size(), most_values); ++i) {
    std::string word = word_for(row, name, i, options);
    // An episode repeats its instruction at every step.
    const bool repeats = name.starts_with("steps/") && !words.empty() && word == words.back();
    if (!word.empty() && !repeats) words.push_back(std::move(word));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

std::string word_for(const Element& row, const std::string& name, std::size_t index,
                     const Options& options) {
  return with_type(row[name].dtype(), [&]<class T>(std::type_identity<T>) -> std::string {
    const T& value = row[name].values<T>()[index];
    if constexpr (std::same_as<T, std::string>) {
      return is_utf8(value) && value.find('\0') == std::string::npos ? value : "";
    } else if constexpr (std::integral<T>) {
      return class_name(name, +value, options);
    } else {
      return fmt::format("{:.4g}", static_cast<double>(value));
    }
  });
}

std::string find_label(const Element& row, const Options& options) {
  if (!options.text.empty()) return caption_of(row, options.text, options);
  if (row.contains("image/text")) return caption_of(row, "image/text", options);
  const std::string name = find_field(
      row, {"class/text", "text", "transcription", "caption", "instruction", "label", "class"},
      [&](const std::string& candidate, const Tensor& tensor) {
        if (candidate.ends_with("_length")) return false;  // As padded_batch() adds for labels.
        return tensor.shape().rank() < 2 && !caption_of(row, candidate, options).empty();
      });
  return name.empty() ? "" : caption_of(row, name, options);
}

std::string find_file_name(const Element& row) {
  const std::string name = find_field(
      row, {"image/filename", "file_name"},
      [](const std::string&, const Tensor& tensor) { return tensor.dtype() == DType::string; });
  return name.empty() ? "" : caption_of(row, name, {});
}

}  // namespace headrace::sheet
