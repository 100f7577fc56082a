#include "recordtool/stats/feature_tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/image/codec.hpp"
#include "recordtool/message.hpp"
#include "recordtool/text/file_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::size_t most_classes = 25'000;
constexpr std::size_t longest_class_name = 200;

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(
      words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

template <class Value>
Json commonest_first(const std::map<Value, std::int64_t>& counts) {
  std::multimap<std::int64_t, Value, std::greater<>> sorted;
  for (const auto& [value, count] : counts) sorted.emplace(count, value);
  Json classes = Json::array();
  for (const auto& [count, value] : sorted) classes.push_back({{"value", value}, {"count", count}});
  return classes;
}

}  // namespace

FeatureTally::FeatureTally(std::string_view name)
    : named_like_label_(mentions(name, {"class", "label"})),
      named_like_file_(mentions(name, {"filename", "file_name"})),
      may_be_classes_(!mentions(name, {"height", "width", "length"}) && name != "image/text") {}

void FeatureTally::add(const proto::Feature& feature, const Origin& origin) {
  lengths_.add(value_count(feature));
  add_values(feature, origin);
}

void FeatureTally::add(const proto::FeatureList& steps, const Origin& origin) {
  lengths_.add(steps.feature_size());
  for (const proto::Feature& step : steps.feature()) add_values(step, origin);
}

void FeatureTally::add_values(const proto::Feature& feature, const Origin& origin) {
  if (lengths_.max() > 1 && !named_like_label_) give_up_classes();
  for (const std::string& value : feature.bytes_list().value()) add_string(value, origin);
  for (const float value : feature.float_list().value()) add_float(value);
  for (const std::int64_t value : feature.int64_list().value()) {
    integers_.add(value);
    add_class(number_classes_, value);
  }
}

void FeatureTally::add_string(const std::string& value, const Origin& origin) {
  string_bytes_.add(std::ssize(value));
  if (!reads_as_text(value)) {
    const auto format = image::format_of(value);
    ++contents_[format ? image::name_of(*format) : "binary"];
    give_up_classes();
    return;
  }
  ++contents_["text"];
  if (value.size() > longest_class_name) give_up_classes();
  add_class(text_classes_, value);
  const std::u32string text = from_utf8(value).value();
  text_lengths_.add(std::ssize(text));
  for (const char32_t letter : text) {
    ++characters_.try_emplace(letter, Character{.first = origin}).first->second.count;
  }
}

void FeatureTally::add_float(float value) {
  if (!std::isfinite(value)) {
    ++not_finite_;
    return;
  }
  ++finite_;
  sum_ += value;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
}

template <class Value>
void FeatureTally::add_class(std::map<Value, std::int64_t>& counts, const Value& value) {
  if (!may_be_classes_) return;
  ++counts[value];
  if (counts.size() > most_classes) give_up_classes();
}

void FeatureTally::give_up_classes() {
  may_be_classes_ = false;
  number_classes_.clear();
  text_classes_.clear();
}

// Values that seldom repeat are ids or sentences, though a small sample of classes may look so too.
Json FeatureTally::describe_classes() const {
  constexpr std::int64_t few = 20;
  const std::int64_t distinct = std::ssize(number_classes_) + std::ssize(text_classes_);
  const bool repeat = 2 * distinct <= integers_.count() + string_bytes_.count();
  const bool are_labels = named_like_label_ && (text_classes_.empty() || distinct <= few);
  if (distinct == 0 || !(repeat || are_labels)) return nullptr;
  return text_classes_.empty() ? commonest_first(number_classes_) : commonest_first(text_classes_);
}

Json FeatureTally::describe_characters() const {
  std::int64_t all = 0;
  for (const auto& [letter, character] : characters_) all += character.count;
  const std::int64_t enough = std::max<std::int64_t>(10, all / 100'000);
  std::multimap<std::int64_t, char32_t> by_count;
  for (const auto& [letter, character] : characters_) {
    if (character.count < enough) by_count.emplace(character.count, letter);
  }
  Json rare = Json::array();
  for (const auto& [count, letter] : by_count) {
    const Origin& first = characters_.at(letter).first;
    rare.push_back({{"character", to_utf8({&letter, 1})},
                    {"code_point", fmt::format("U+{:04X}", static_cast<std::uint32_t>(letter))},
                    {"count", count},
                    {"file", first.file},
                    {"record", first.record}});
  }
  return {{"lengths", text_lengths_.describe()},
          {"distinct", characters_.size()},
          {"rare", std::move(rare)}};
}

void FeatureTally::describe(std::int64_t all_records, Json& into) const {
  into["missing"] = all_records - lengths_.count();
  into["lengths"] = lengths_.describe();
  if (integers_.count() > 0) into["values"] = integers_.describe();
  if (finite_ > 0) {
    into["values"] = {{"min", min_}, {"max", max_}, {"mean", sum_ / static_cast<double>(finite_)}};
  }
  if (finite_ + not_finite_ > 0) into["not_finite"] = not_finite_;
  if (string_bytes_.count() > 0) {
    into["bytes"] = string_bytes_.describe();
    for (const auto& [kind, count] : contents_) into["contents"][std::string(kind)] = count;
  }
  // A few raw values read as text by chance, and a few texts have a wrong byte.
  const bool is_text = 2 * text_lengths_.count() > string_bytes_.count();
  if (Json classes = describe_classes(); !classes.is_null()) {
    into["classes"] = std::move(classes);
  } else if (is_text && !named_like_file_) {
    into["characters"] = describe_characters();
  }
}

}  // namespace headrace::recordtool
