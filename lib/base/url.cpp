#include "lib/base/url.hpp"

#include <algorithm>

namespace headrace {

std::string in_small_letters(std::string_view text) {
  std::string small(text);
  for (char& letter : small) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return small;
}

std::string scheme_of(std::string_view path) {
  const std::size_t end = path.find("://");
  if (end == std::string_view::npos) return {};
  std::string scheme = in_small_letters(path.substr(0, end));
  for (const char letter : scheme) {
    if ((letter < 'a' || letter > 'z') && (letter < '0' || letter > '9')) return {};
  }
  return scheme;
}

bool is_bucket_url(std::string_view path) {
  const std::string scheme = scheme_of(path);
  return scheme == "s3" || scheme == "gs";
}

std::string_view query_of(std::string_view path) {
  if (!is_url(path) || is_bucket_url(path)) return {};
  return path.substr(std::min(path.find_first_of("?#"), path.size()));
}

std::string without_secrets(std::string_view path) {
  if (!is_url(path)) return std::string(path);
  const std::size_t start = path.find("://") + 3;
  std::string_view rest = path.substr(start);
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));

  // A colon with no port after it starts a password, and that may hold a slash.
  const std::size_t colon = authority.rfind(':');
  const bool is_cut_short = colon != std::string_view::npos &&
                            authority.find_first_not_of("0123456789", colon + 1) < authority.size();
  const bool has_host = authority.find('@') != std::string_view::npos || authority.starts_with('[');
  rest.remove_prefix((is_cut_short && !has_host ? rest : authority).rfind('@') + 1);

  std::string shown = std::string(path.substr(0, start)).append(rest);
  shown.resize(shown.size() - query_of(shown).size());
  return shown;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= 255 && std::ranges::all_of(name, is_plain);
}

std::string path_in(std::string_view folder, std::string_view name) {
  const std::string_view query = query_of(folder);
  std::string path(folder.substr(0, folder.size() - query.size()));
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path.append(name).append(query);
}

std::string index_path(std::string_view path) {
  return std::string(path).insert(path.size() - query_of(path).size(), ".idx");
}

}  // namespace headrace
