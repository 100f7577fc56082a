#include "recordtool/labels/image_names.hpp"

#include <algorithm>
#include <utility>

#include "recordtool/text/file_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::size_t longest_path = 4096;

// As in "/a/b.png" for ".\a\\b.PNG". The first slash keeps "b" from fitting the end of "ab".
std::string normal_path(std::string_view name) {
  const std::string_view stem = without_image_extension(name);
  std::string path = "/";
  for (const char c : composed(stem)) {
    if (c != '/' && c != '\\') {
      path += c;
    } else if (path.ends_with("/.")) {
      path.pop_back();
    } else if (!path.ends_with('/')) {
      path += '/';
    }
  }
  return path + lower_case(name.substr(stem.size()));
}

std::string reversed(std::string_view text) { return {text.rbegin(), text.rend()}; }

std::optional<Split> split_named(std::string_view folder) {
  return is_split_name(folder) ? split_mentioned_in(folder) : std::nullopt;
}

}  // namespace

ImageNames::ImageNames(std::vector<std::string> paths, std::string_view folder)
    : paths_(std::move(paths)),
      folder_backwards_(reversed(normal_path(folder))),
      split_(split_named(folder)) {
  keys_.reserve(2 * paths_.size());
  for (std::size_t image = 0; image < paths_.size(); ++image) {
    const std::string path = normal_path(paths_[image]);
    const std::string_view stem = without_image_extension(path);
    const std::string_view unmarked = without_processing_mark(stem);
    keys_.push_back({reversed(path), 0, image});
    if (stem != path) keys_.push_back({reversed(stem), 1, image});
    if (unmarked != stem) keys_.push_back({reversed(unmarked), 2, image});
    most_spaces_ = std::max<std::size_t>(most_spaces_, std::ranges::count(path, ' '));
  }
  std::sort(keys_.begin(), keys_.end());
}

std::optional<ImageNames::Match> ImageNames::find_backwards(std::string_view backwards,
                                                            bool whole_path) const {
  const auto best = std::ranges::partition_point(
      keys_, [&](const Key& key) { return key.backwards < backwards; });
  if (best == keys_.end() || !best->backwards.starts_with(backwards)) return std::nullopt;
  const bool whole = best->backwards == backwards;
  if (whole_path && !whole) return std::nullopt;

  Match match{.image = best->image};
  const auto next = best + 1;
  if (next == keys_.end() || !next->backwards.starts_with(backwards)) return match;
  if (!whole || (next->backwards == backwards && next->endings_dropped == best->endings_dropped)) {
    match.rival = next->image;
  }
  return match;
}

std::optional<ImageNames::Match> ImageNames::find(std::string_view name) const {
  if (name.empty() || name.size() > longest_path) return std::nullopt;
  const std::string key = reversed(normal_path(name));
  const std::string_view backwards = key;
  std::optional<Match> match = find_backwards(backwards, false);

  // The name may start further up than the folder, or on another machine.
  for (std::size_t slash = backwards.size() - 1; !match && slash > 0;) {
    slash = backwards.rfind('/', slash - 1);
    if (slash == std::string_view::npos) break;
    match = find_backwards(backwards.substr(0, slash + 1), true);
    const std::string_view above = backwards.substr(slash + 1);
    if (match && !above.starts_with(folder_backwards_)) {
      match->other_folder = reversed(above).substr(1);
      const std::optional<Split> split = split_named(reversed(first_folder(above)));
      if (split_ && split && split != split_) return std::nullopt;
    }
  }
  if (!match) return std::nullopt;

  // Two files may differ only in what normal_path() evens out.
  if (match->rival && paths_[*match->rival] == name) match->image = *match->rival;
  if (paths_[match->image] == name) match->rival.reset();
  match->has_extension = is_image_name(name);
  return match;
}

}  // namespace headrace::recordtool
