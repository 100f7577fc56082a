#include "lib/io/file_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "lib/base/url.hpp"

namespace headrace {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string_view last_extension_in(std::string_view name) {
  return name.substr(std::min(name.rfind('.'), name.size()));
}

}  // namespace

std::string_view last_name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_side_file(std::string_view path, Sidecars sidecars) {
  const std::string_view name = last_name_in(path);
  const std::string_view extension = last_extension_in(name);
  const std::string_view first_word = name.substr(0, name.find_first_of(".-*"));
  if (is_one_of(extension, {".idx", ".index", ".tfindex"}) || first_word == "LICENSE") return true;
  if (name.ends_with("_$folder$")) return true;  // Hadoop's stand-in for a folder in a bucket.
  // Cameras give such names too, as in _DSC0001.JPG.
  if (name.starts_with('_')) return !is_named_as_image(name);
  return sidecars == Sidecars::all &&
         (is_one_of(extension, {".json", ".txt", ".md"}) || first_word == "README");
}

bool is_named_as_image(std::string_view path) {
  return is_one_of(in_small_letters(last_extension_in(last_name_in(path))),
                   {".bmp", ".gif", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"});
}

bool is_named_as_compressed(std::string_view path) {
  return is_one_of(in_small_letters(last_extension_in(last_name_in(path))),
                   {".gz", ".gzip", ".z", ".zz", ".zlib", ".deflate", ".bz2", ".xz", ".zst"});
}

std::string splits_named_in(std::string_view path) {
  const std::string name = in_small_letters(last_name_in(path));
  std::string splits;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
    end = std::min(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz", begin), name.size());
    const std::string word = name.substr(begin, end - begin);
    if (is_one_of(word, {"train", "training", "val", "valid", "validation", "dev", "eval", "test",
                         "testing"})) {
      splits += splits.empty() ? word : " " + word;
    }
  }
  return splits;
}

std::optional<unsigned> take_number(std::string_view& text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::string shard_path(std::string_view name, std::int64_t index, std::int64_t count,
                       std::string_view extension) {
  return fmt::format("{}-{:05}-of-{:05}{}", name, index, count, extension);
}

std::optional<ShardName> ShardName::parse(std::string_view path) {
  const std::size_t of = path.rfind("-of-");
  if (of == std::string_view::npos) return {};
  const std::size_t first_digit = path.substr(0, of).find_last_not_of("0123456789") + 1;
  std::string_view number = path.substr(first_digit, of - first_digit);
  std::string_view rest = path.substr(of + 4);
  const std::optional<unsigned> index = take_number(number);
  const std::optional<unsigned> count = take_number(rest);
  if (!index || !count || of - first_digit < 3 || rest.find('/') < rest.size()) return {};
  const std::size_t dot = std::min(rest.find('.'), rest.size());
  return ShardName{.start = std::string(path.substr(0, first_digit)),
                   .index = *index,
                   .digits = of - first_digit,
                   .count = *count,
                   .of = std::string(path.substr(of, path.size() - rest.size() - of)),
                   .tag = std::string(rest.substr(0, dot)),
                   .extension = std::string(rest.substr(dot))};
}

std::string ShardName::sibling(unsigned other_index) const {
  return fmt::format("{}{:0{}}{}{}{}", start, other_index, digits, of, tag, extension);
}

std::string ShardName::set() const {
  return fmt::format("{}*{}{}{}", start, of, tag.empty() ? "" : "*", extension);
}

}  // namespace headrace
