#include "recordtool/inspect/sheet_entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "recordtool/message.hpp"

namespace headrace::recordtool {
namespace {

using FeaturesByName = std::map<std::string, const proto::Feature*>;

// Empty for what is not text or numbers.
std::string as_caption(const proto::Feature& feature) {
  constexpr std::size_t most_values = 100;  // More than fit under an image.
  std::vector<std::string> words;
  for (const std::string& value : feature.bytes_list().value()) {
    if (words.size() < most_values && reads_as_text(value)) words.push_back(value);
  }
  for (const std::int64_t value : feature.int64_list().value()) {
    if (words.size() < most_values) words.push_back(std::to_string(value));
  }
  for (const float value : feature.float_list().value()) {
    if (words.size() < most_values) words.push_back(fmt::format("{:.4g}", value));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

const proto::Feature& named_feature(const FeaturesByName& features, const std::string& name) {
  if (features.contains(name)) return *features.at(name);
  std::vector<std::string> names;
  for (const auto& [present, feature] : features) names.push_back(present);
  throw Error(fmt::format("it has no feature {}, only {}.", in_quotes(name), quoted_list(names)));
}

std::string find_image(const FeaturesByName& features, const std::string& key) {
  if (!key.empty()) {
    const proto::Feature& feature = named_feature(features, key);
    if (holds_one_image(feature)) return feature.bytes_list().value(0);
    throw Error(fmt::format("its feature {} is not one PNG or JPEG file.", in_quotes(key)));
  }
  std::string first;
  for (const auto& [name, feature] : features) {
    if (!holds_one_image(*feature)) continue;
    if (first.empty() || name == "image/encoded") first = feature->bytes_list().value(0);
  }
  return first;
}

std::string find_label(const FeaturesByName& features, const std::string& key) {
  if (!key.empty()) return as_caption(named_feature(features, key));
  if (features.contains("image/text")) return as_caption(*features.at("image/text"));
  for (const char* part : {"class/text", "text", "transcription", "caption", "label", "class"}) {
    for (const auto& [name, feature] : features) {
      std::string caption = name.find(part) == std::string::npos ? "" : as_caption(*feature);
      if (!caption.empty()) return caption;
    }
  }
  return "";
}

}  // namespace

SheetEntry make_sheet_entry(std::string_view record, const Origin& origin,
                            const InspectOptions& options) {
  proto::SequenceExample parsed;
  parse_any(record, parsed);
  FeaturesByName features;
  for (const auto& [name, feature] : parsed.context().feature()) features[name] = &feature;
  try {
    SheetEntry entry{.image = find_image(features, options.image_key),
                     .label = find_label(features, options.text_key)};
    if (features.contains("image/filename")) entry.name = as_caption(*features["image/filename"]);
    if (entry.name.empty()) entry.name = fmt::format("record {}", with_commas(origin.record));
    if (!entry.image.empty()) {
      Tensor pixels;
      image::decode(entry.image, {}, pixels);
      entry.size = image::size_of_image(pixels.shape());
    }
    return entry;
  } catch (const Error& error) {
    throw Error("", error.reason(), origin);
  }
}

}  // namespace headrace::recordtool
