#pragma once

// Pieces of messages for people.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

bool is_utf8(std::string_view text);

/// Users' bytes made safe for a terminal or a table: control characters, direction overrides and
/// whatever is not UTF-8 become escapes such as \t, \x1b and \u{202e}. All else stays.
std::string printable(std::string_view text);

/// The same in double quotes, and cut short with "..." after about `max_bytes`.
std::string in_quotes(std::string_view text, std::size_t max_bytes = 200);

/// As in `"a", "b" and "c"`, or `none`. A long list ends with how many more there are.
std::string quoted_list(std::span<const std::string> names);

/// The same for paths, without the secrets of any URL.
std::string quoted_paths(std::span<const std::string> paths);

/// As in "1,207".
std::string with_commas(std::int64_t number);

/// As in "1 row" and "1,207 rows".
std::string counted(std::int64_t number, std::string_view noun);

/// As in "512 B" and "3.5 MB", in powers of 1,000.
std::string as_size(std::int64_t bytes);

}  // namespace headrace
