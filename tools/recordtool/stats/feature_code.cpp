#include "recordtool/stats/feature_code.hpp"

#include <fmt/format.h>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

/// It means the same in C++ and in Python, and has nothing that a terminal would act on.
std::string string_literal(std::string_view name) {
  std::string literal = "\"";
  const std::u32string characters = from_utf8(name).value();
  for (const char32_t character : characters) {
    const std::string bytes = to_utf8({&character, 1});
    const auto number = static_cast<std::uint32_t>(character);
    if (character == '"' || character == '\\') {
      literal += '\\' + bytes;
    } else if (printable(bytes) == bytes) {
      literal += bytes;
    } else {
      literal += number < 0x80 ? fmt::format("\\{:03o}", number) : fmt::format("\\U{:08x}", number);
    }
  }
  return literal + '"';
}

std::string_view maker_of(const Feature& feature) {
  return feature.shape == Shape{Shape::varies} ? "varlen" : "fixed";
}

bool needs_shape(const Feature& feature) {
  return feature.shape.rank() > 0 && feature.shape[0] != Shape::varies;
}

void add_python(std::string_view variable, const Features& features, Json& lines) {
  lines.push_back(fmt::format("{} = {{", variable));
  for (const auto& [name, feature] : features) {
    lines.push_back(fmt::format("    {}: hr.{}(\"{}\"{}),", string_literal(name), maker_of(feature),
                                feature.dtype,
                                needs_shape(feature) ? fmt::format(", {}", feature.shape) : ""));
  }
  lines.push_back("}");
}

void add_cpp(std::string_view variable, const Features& features, Json& lines) {
  lines.push_back(fmt::format("const hr::Features {}{{", variable));
  for (const auto& [name, feature] : features) {
    std::string key = string_literal(name);
    if (name.find('\0') != std::string::npos) {
      key = fmt::format("std::string({}, {})", key, name.size());
    }
    const char* number = feature.dtype == DType::int64 ? "std::int64_t" : "float";
    lines.push_back(
        fmt::format("    {{{}, hr::{}<{}>({})}},", key, maker_of(feature),
                    feature.dtype == DType::string ? "std::string" : number,
                    needs_shape(feature) ? fmt::format("{{{}}}", feature.shape[0]) : ""));
  }
  lines.push_back("};");
}

}  // namespace

Json feature_code(const FeatureSurvey::Proposal& proposal) {
  const auto lines_by = [&](const auto& add) {
    Json lines = Json::array();
    add(proposal.sequence.empty() ? "features" : "context", proposal.features, lines);
    if (!proposal.sequence.empty()) add("sequence", proposal.sequence, lines);
    return lines;
  };
  return {{"cpp", lines_by(add_cpp)},
          {"python", lines_by(add_python)},
          {"conflicts", proposal.conflicts}};
}

}  // namespace headrace::recordtool
