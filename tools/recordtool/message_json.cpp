#include "recordtool/message_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cmath>
#include <map>
#include <vector>

#include "terminal/json.hpp"

namespace headrace::recordtool {
namespace {

std::string json_of(std::int64_t value) { return fmt::format("\"{}\"", value); }

std::string json_of(float value) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  return fmt::format("{}", value);
}

using recordtool::json_of;
std::string json_of(const proto::Feature& feature);
std::string json_of(const proto::FeatureList& steps);

/// Of a message whose only field is repeated. The mapping leaves out one that is empty.
template <class Values>
std::string json_of_repeated(std::string_view field, const Values& values) {
  if (values.empty()) return "{}";
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto& value : values) items.push_back(json_of(value));
  return fmt::format(R"({{"{}":[{}]}})", field, fmt::join(items, ","));
}

/// Of a message whose only field is a map.
template <class Map>
std::string json_of_map(std::string_view field, const Map& map) {
  if (map.empty()) return "{}";
  std::map<std::string_view, std::string> by_name;
  for (const auto& entry : map) by_name.emplace(entry.first, json_of(entry.second));
  std::vector<std::string> members;
  members.reserve(by_name.size());
  for (const auto& [name, value] : by_name) members.push_back(as_line(name) + ':' + value);
  return fmt::format(R"({{"{}":{{{}}}}})", field, fmt::join(members, ","));
}

std::string json_of(const proto::Feature& feature) {
  const auto of_kind = [](std::string_view kind, const auto& list) {
    return fmt::format(R"({{"{}":{}}})", kind, json_of_repeated("value", list.value()));
  };
  if (feature.has_bytes_list()) return of_kind("bytesList", feature.bytes_list());
  if (feature.has_float_list()) return of_kind("floatList", feature.float_list());
  return feature.has_int64_list() ? of_kind("int64List", feature.int64_list()) : "{}";
}

std::string json_of(const proto::FeatureList& steps) {
  return json_of_repeated("feature", steps.feature());
}

}  // namespace

std::string json_of(const proto::Example& example) {
  if (!example.has_features()) return "{}";
  return fmt::format(R"({{"features":{}}})", json_of_map("feature", example.features().feature()));
}

std::string json_of(const proto::SequenceExample& sequence) {
  std::vector<std::string> members;
  if (sequence.has_context()) {
    members.push_back(R"("context":)" + json_of_map("feature", sequence.context().feature()));
  }
  if (sequence.has_feature_lists()) {
    members.push_back(R"("featureLists":)" +
                      json_of_map("featureList", sequence.feature_lists().feature_list()));
  }
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string json_of(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text(Base64(bytes.data()), Base64(bytes.data() + bytes.size()));
  text.append((4 - text.size() % 4) % 4, '=');
  return '"' + text + '"';
}

}  // namespace headrace::recordtool
