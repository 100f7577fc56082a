#include "lib/io/remote/rate_limits.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

namespace headrace::remote {
namespace {

/// Takes the text up to the first `separator` that is not in a quoted string, and that too.
std::string_view take_part(std::string_view& text, char separator) {
  std::size_t end = 0;
  for (bool is_quoted = false; end < text.size() && (is_quoted || text[end] != separator); ++end) {
    if (text[end] == '"') is_quoted = !is_quoted;
    if (text[end] == '\\' && is_quoted) ++end;
  }
  const std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return part;
}

/// The number after `start`, which is a parameter's name and "=".
std::optional<std::uint32_t> parameter_of(std::string_view item, std::string_view start) {
  while (!item.empty()) {
    std::string_view part = take_part(item, ';');
    part.remove_prefix(std::min(part.find_first_not_of(" \t"), part.size()));
    if (!part.starts_with(start)) continue;
    std::uint32_t number = 0;
    const auto [end, error] =
        std::from_chars(part.data() + start.size(), part.data() + part.size(), number);
    if (error == std::errc()) return number;
  }
  return {};
}

}  // namespace

std::chrono::seconds pause_in_rate_limit(std::string_view header) {
  std::uint32_t longest = 0;
  while (!header.empty()) {
    const std::string_view item = take_part(header, ',');
    if (parameter_of(item, "r=") != 0U) continue;
    longest = std::max(longest, parameter_of(item, "t=").value_or(0));
  }
  return std::chrono::seconds(longest);
}

void RateLimits::hold(const std::string& origin, Clock::duration pause) {
  const Clock::time_point now = Clock::now();
  std::erase_if(ends_, [&](const auto& entry) { return entry.second <= now; });
  ends_[origin] = std::max(ends_[origin], now + pause);
}

bool RateLimits::holds(const std::string& origin, Clock::time_point now) const {
  const auto found = ends_.find(origin);
  return found != ends_.end() && found->second > now;
}

}  // namespace headrace::remote
