#include "recordtool/inspect/print_batch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "lib/base/text.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::size_t line_budget = 72;  // A list stops after the value that passes this.

std::string show_shape(const Json& shape) {
  return fmt::format("[{}]", fmt::join(shape.get<std::vector<std::int64_t>>(), ", "));
}

std::string show_object(const Json& value) {
  if (value.contains("shape")) {
    return fmt::format("{} pixels from {} to {}, mean {:.1f}", show_shape(value["shape"]),
                       value["min"].dump(), value["max"].dump(), value["mean"].get<double>());
  }
  const std::string size = as_size(value["bytes"]);
  if (value.contains("format")) {
    return fmt::format("<{}, {}>", value["format"].get<std::string>(), size);
  }
  return fmt::format("<{}, starting {}>", size, value["start"].get<std::string>());
}

// `quote` is off for floats, whose only strings are the names of NaN and the infinities.
std::string show_value(const Json& value, bool quote, std::size_t budget = line_budget) {
  if (value.is_null()) return "missing";
  if (value.is_object()) return show_object(value);
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    return quote ? in_quotes(text, 120) : text;
  }
  if (!value.is_array()) return value.dump();
  std::string list;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (i > 0) list += ", ";
    if (list.size() > budget) {
      list += fmt::format("... {} more", with_commas(static_cast<std::int64_t>(value.size() - i)));
      break;
    }
    list += show_value(value[i], quote, budget / 2);
  }
  return fmt::format("[{}]", list);
}

std::string feature_heading(const Json& feature) {
  std::string heading =
      fmt::format("{}: {}{}", printable(feature["name"].get<std::string>()),
                  feature["type"].get<std::string>(), show_shape(feature["shape"]));
  if (feature["sequence"]) heading += ", a feature list";
  if (feature["missing"] > 0) {
    heading += fmt::format(", missing from {}", counted(feature["missing"], "record"));
  }
  if (feature["padding"] > 0 && feature["shape"].size() > 1) {
    if (feature["type"] != "uint8") heading += ", lengths " + show_value(feature["lengths"], false);
    heading += fmt::format(", {:.0f}% padding", 100 * feature["padding"].get<double>());
  }
  return heading;
}

void print_feature(const Json& feature) {
  const bool quote = feature["type"] == "string";
  const bool scalars = feature["shape"].size() == 1;
  std::vector<std::string> rows;
  for (const Json& row : feature["values"]) {
    rows.push_back(show_value(scalars && row.is_array() ? row[0] : row, quote));
  }
  const std::string heading = "  " + feature_heading(feature);
  const std::string together = fmt::format("{}  {}", heading, fmt::join(rows, ", "));
  if (scalars && (feature["type"] != "string" || together.size() <= 100)) {
    terminal::print_line(together);
    return;
  }
  terminal::print_line(heading);
  for (const std::string& row : rows) terminal::print_line("    " + row);
}

// As in "a.tfrecord: records 7, 8", a line for each run of records from one file.
void print_origins(const Json& records) {
  for (auto first = records.begin(); first != records.end();) {
    Json numbers = Json::array();
    const Json& file = (*first)["file"];
    for (; first != records.end() && (*first)["file"] == file; ++first) {
      numbers.push_back((*first)["record"]);
    }
    terminal::print_line(fmt::format("  from {}, records {}", printable(file.get<std::string>()),
                                     show_value(numbers, false)));
  }
}

std::string_view kind_of_records(const Json& records) {
  std::set<std::string> kinds;
  for (const Json& record : records) kinds.insert(record["message"].get<std::string>());
  if (kinds.contains("bytes")) return kinds.size() == 1 ? "not Examples" : "not all Examples";
  return kinds.contains("sequence") ? "SequenceExample" : "Example";
}

}  // namespace

void print_batch(std::int64_t number, const Json& batch) {
  const Json& records = batch["records"];
  if (number > 1) terminal::print_line();
  terminal::print_line(fmt::format("Batch {}: {} ({})", number,
                                   counted(std::ssize(records), "record"),
                                   kind_of_records(records)));
  print_origins(records);
  for (const Json& feature : batch["features"]) print_feature(feature);
}

}  // namespace headrace::recordtool
