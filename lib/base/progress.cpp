#include "lib/base/progress.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/standard_error.hpp"
#include "lib/base/text.hpp"

namespace headrace::terminal {
namespace {

// Cuts valid UTF-8 to at most `width` columns, and returns how many it then takes.
int cut_to_columns(std::string& text, int width) {
  int used = 0;
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]), -1, &code);
    if (length <= 0 || used + utf8proc_charwidth(code) > width) {
      text.resize(at);
      break;
    }
    used += utf8proc_charwidth(code);
    at += length;
  }
  return used;
}

std::string count_and_rate(std::int64_t done, double rate, std::string_view units) {
  const bool bytes = units == "bytes";
  std::string text = bytes ? as_size(done) : fmt::format("{} {}", with_commas(done), units);
  if (rate <= 0) return text;
  if (bytes) return fmt::format("{}  {}/s", text, as_size(std::llround(rate)));
  if (rate < 10) return fmt::format("{}  {:.1f}/s", text, rate);
  return fmt::format("{}  {}/s", text, with_commas(std::llround(rate)));
}

}  // namespace

std::string as_duration(double seconds) {
  const auto whole = std::llround(std::clamp(seconds, 0.0, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string progress_line(const Progress& first, const Progress& now, double seconds,
                          std::string_view units, int width) {
  const double rate = seconds > 0 ? static_cast<double>(now.done - first.done) / seconds : 0;
  const double fraction = std::clamp(now.fraction.value_or(0), 0.0, 1.0);
  const double gained = fraction - first.fraction.value_or(0);

  std::string line = now.fraction ? fmt::format("{:3}%  ", static_cast<int>(fraction * 100)) : "";
  line += count_and_rate(now.done, rate, units);
  if (gained > 0) line += fmt::format("  {} left", as_duration(seconds * (1 - fraction) / gained));
  if (!now.status.empty()) line += "  " + printable(now.status);

  // Text in the last column would wrap on some terminals. The bar gets what the words leave, in
  // steps of five so that it seldom changes length as the figures do.
  const int spare = width - 1 - cut_to_columns(line, width - 1);
  const int cells = std::min(25, (spare - 3) / 5 * 5);
  if (!now.fraction || cells <= 0) return line;
  const std::string filled(static_cast<std::size_t>(fraction * cells), '#');
  return fmt::format("[{:.<{}}] {}", filled, cells, line);
}

ProgressBar::ProgressBar(std::string units)
    : units_(std::move(units)), visible_(terminal_width() > 0) {}

void ProgressBar::update(const Progress& progress) {
  if (!visible_) return;
  const Clock::time_point now = Clock::now();
  if (!first_) {
    first_ = {.done = progress.done, .fraction = progress.fraction};
    started_ = now;
    drawn_ = now;
  }
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const double seconds = std::chrono::duration<double>(now - started_).count();
  show_transient_line(progress_line(*first_, progress, seconds, units_, terminal_width()));
}

void ProgressBar::update(std::int64_t done, std::int64_t total, std::string_view status) {
  const double fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 1;
  update({.done = done, .fraction = fraction, .status = status});
}

void ProgressBar::clear() const {
  if (visible_) show_transient_line({});
}

}  // namespace headrace::terminal
