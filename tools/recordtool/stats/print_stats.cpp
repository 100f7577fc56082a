#include "recordtool/stats/print_stats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "lib/base/text.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

struct Bar {
  std::string name;
  std::int64_t count;
};

// The names come last, where their width on a terminal cannot shift the bars.
void print_bars(const std::vector<Bar>& bars, std::int64_t total) {
  constexpr std::int64_t longest = 30;
  const std::int64_t most = std::ranges::max(bars, {}, &Bar::count).count;
  for (const auto& [name, count] : bars) {
    const std::string bar((count * longest + most - 1) / most, '#');
    const double percent = 100 * static_cast<double>(count) / static_cast<double>(total);
    terminal::print_line(fmt::format("    {:>{}} {:5.1f}%  {:<{}}  {}", with_commas(count),
                                     with_commas(total).size(), percent, bar, longest, name));
  }
}

std::int64_t total_count(const Json& items) {
  std::int64_t total = 0;
  for (const Json& item : items) total += item["count"].get<std::int64_t>();
  return total;
}

std::string show_number(const Json& number) {
  return number.is_number_float() ? fmt::format("{:.6g}", number.get<double>())
                                  : with_commas(number);
}

std::string show_range(const Json& from, const Json& to) {
  return from == to ? show_number(from)
                    : fmt::format("{} to {}", show_number(from), show_number(to));
}

void print_spread(std::string_view title, const Json& spread) {
  const std::string range = show_range(spread["min"], spread["max"]);
  if (spread["min"] == spread["max"]) {
    terminal::print_line(fmt::format("  {}: always {}", title, range));
    return;
  }
  const double mean = spread["mean"];
  const std::string shown_mean = std::abs(mean) >= 1000 && std::abs(mean) < 1e18
                                     ? with_commas(std::llround(mean))
                                     : fmt::format("{:.4g}", mean);
  terminal::print_line(fmt::format("  {}: {}, mean {}", title, range, shown_mean));
  if (!spread.contains("histogram")) return;
  std::vector<Bar> bars;
  for (const Json& bin : spread["histogram"]) {
    bars.push_back({show_range(bin["from"], bin["to"]), bin["count"]});
  }
  print_bars(bars, total_count(spread["histogram"]));
}

void print_classes(const Json& classes) {
  constexpr std::size_t at_each_end = 8;
  const auto name_of = [](const Json& one) {
    const Json& value = one["value"];
    if (one.contains("name"))
      return value.dump() + ' ' + in_quotes(one["name"].get<std::string>(), 60);
    return value.is_string() ? in_quotes(value.get<std::string>(), 60) : value.dump();
  };
  if (classes.size() == 1) {
    terminal::print_line("  values: always " + name_of(classes[0]));
    return;
  }
  const bool all = classes.size() <= 2 * at_each_end;
  terminal::print_line(fmt::format(
      "  {} classes, the largest {:.1f} times the smallest{}", with_commas(std::ssize(classes)),
      classes.front()["count"].get<double>() / classes.back()["count"].get<double>(),
      all ? "" : fmt::format(". The {} at each end:", at_each_end)));
  std::vector<Bar> bars;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (i >= at_each_end && i + at_each_end < classes.size()) continue;
    bars.push_back({name_of(classes[i]), classes[i]["count"]});
  }
  print_bars(bars, total_count(classes));
}

void print_characters(const Json& characters) {
  constexpr std::size_t most_shown = 20;
  print_spread("characters", characters["lengths"]);
  const Json& rare = characters["rare"];
  terminal::print_line(fmt::format("  {}, {} of them rare",
                                   counted(characters["distinct"], "different character"),
                                   with_commas(std::ssize(rare))));
  for (std::size_t i = 0; i < std::min(rare.size(), most_shown); ++i) {
    const Json& item = rare[i];
    terminal::print_line(
        fmt::format("    {} {}  {}, first in {}, record {}", item["code_point"].get<std::string>(),
                    in_quotes(item["character"].get<std::string>()), counted(item["count"], "time"),
                    printable(item["file"].get<std::string>()), with_commas(item["record"])));
  }
  if (rare.size() > most_shown) {
    terminal::print_line(
        fmt::format("    and {} more, which --json lists", rare.size() - most_shown));
  }
}

std::string stats_heading(const Json& feature) {
  std::string heading = fmt::format("{}: {}", printable(feature["name"].get<std::string>()),
                                    feature["type"].get<std::string>());
  if (feature.contains("contents")) {
    std::vector<std::string> kinds;
    for (const auto& [kind, count] : feature["contents"].items()) {
      kinds.push_back(feature["contents"].size() == 1 ? kind : with_commas(count) + " " + kind);
    }
    heading += fmt::format(" ({})", fmt::join(kinds, ", "));
  }
  if (feature["sequence"]) heading += ", a feature list";
  if (feature["missing"] > 0) heading += ", missing from " + counted(feature["missing"], "record");
  if (feature.value("not_finite", std::int64_t{0}) > 0) {
    heading += fmt::format(", {} not finite", counted(feature["not_finite"], "value"));
  }
  return heading;
}

void print_feature_stats(const Json& feature) {
  terminal::print_line();
  terminal::print_line(stats_heading(feature));
  const Json& lengths = feature["lengths"];
  if (feature["sequence"] || lengths["min"] != 1 || lengths["max"] != 1) {
    print_spread(feature["sequence"] ? "steps" : "length", lengths);
  }
  if (feature.contains("classes")) {
    print_classes(feature["classes"]);
  } else if (feature.contains("characters")) {
    print_characters(feature["characters"]);
  } else if (feature.contains("values")) {
    print_spread("values", feature["values"]);
  } else if (feature.contains("bytes") && !feature["contents"].contains("text")) {
    print_spread("bytes", feature["bytes"]);
  } else if (feature.contains("bytes")) {
    terminal::print_line("  bytes: " +
                         show_range(feature["bytes"]["min"], feature["bytes"]["max"]));
  }
}

void print_tfds_heading(const Json& info) {
  std::vector<std::string> splits;
  for (const auto& split : info["splits"].items()) {
    splits.push_back(fmt::format("{} in {}", with_commas(split.value()), in_quotes(split.key())));
  }
  terminal::print_line(
      fmt::format("TFDS dataset {} {}, with {}", printable(info["name"].get<std::string>()),
                  printable(info["version"].get<std::string>()), fmt::join(splits, ", ")));
}

void print_feature_code(const Json& code) {
  for (const auto& [key, language] : {std::pair{"cpp", "C++"}, std::pair{"python", "Python"}}) {
    terminal::print_line();
    terminal::print_line(fmt::format("To parse them in {}:", language));
    for (const Json& line : code[key]) terminal::print_line(line.get<std::string>());
  }
  if (!code["conflicts"].empty()) terminal::print_line();
  for (const Json& conflict : code["conflicts"]) {
    terminal::print_line("Left out, as " + conflict.get<std::string>());
  }
}

}  // namespace

void print_stats(const Json& stats) {
  if (stats.contains("tfds")) print_tfds_heading(stats["tfds"]);
  terminal::print_line(counted(stats["records"], "record"));
  if (stats["records"] > 0) print_spread("bytes", stats["bytes"]);
  for (const Json& feature : stats["features"]) print_feature_stats(feature);
  // tfds() needs no list.
  if (!stats["to_parse"].is_null() && !stats.contains("tfds"))
    print_feature_code(stats["to_parse"]);
}

}  // namespace headrace::recordtool
