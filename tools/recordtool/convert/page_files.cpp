#include "recordtool/convert/page_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <headrace/error.hpp>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "lib/base/text.hpp"
#include "pages/cutter.hpp"
#include "pages/document.hpp"
#include "pages/image_finder.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/convert/splits.hpp"

namespace headrace::recordtool {
namespace {

namespace fs = std::filesystem;

/// What one file says of an image.
struct PageText {
  PageFile page;
  pages::Format format;
  std::size_t text_hash;
};

/// Exports of one page in two formats may differ in their lines' order, and in spaces.
std::size_t hash_of_text(const pages::Page& page) {
  std::size_t sum = 0;
  for (pages::Line line : page.lines) {
    std::erase(line.text, ' ');
    if (!line.text.empty()) sum += std::hash<std::string>()(line.text);
  }
  return sum;
}

class PageLister {
 public:
  PageLister(const ConvertOptions& options, Listing& listing)
      : input_(fs::absolute(options.input).lexically_normal()), listing_(listing) {}

  void add(const std::string& file) {
    std::optional<pages::Page> page;
    try {
      page = pages::parse_page(read_whole(input_ / file, pages::max_document_bytes));
    } catch (const Error& error) {
      listing_.bad_files.push_back({file, error.reason()});
    }
    const bool has_text =
        page && std::ranges::count(page->lines, "", &pages::Line::text) < std::ssize(page->lines);
    try {
      const fs::path image = finder_.find(input_ / file, page ? page->image : "");
      const std::string name = image.lexically_relative(input_);
      if (!page || has_text) claimed_.insert(name);
      if (has_text) texts_.push_back({{file, name}, page->format, hash_of_text(*page)});
    } catch (const Error& error) {
      if (has_text) listing_.bad_files.push_back({file, error.reason()});
    }
    if (page && !has_text) listing_.unused_xml.push_back({file, "no line in it has text"});
  }

  void finish(const InputFiles& files) {
    std::ranges::sort(texts_, {},
                      [](const PageText& text) { return std::tie(text.format, text.page.file); });
    for (const std::vector<PageText>& rivals : grouped_by_image()) choose_among(rivals);
    for (const std::string& image : files.images) {
      if (!claimed_.contains(image)) listing_.images_without_label.push_back(image);
    }
  }

 private:
  /// Two exports may each bring a copy of the image. Only files of equal size are compared.
  std::vector<std::vector<PageText>> grouped_by_image() const {
    const auto size_of = [this](const std::string& image) {
      std::error_code unreadable;  // It fails by name when it is cut.
      return fs::file_size(input_ / image, unreadable);
    };
    std::map<std::uintmax_t, std::set<std::string>> images_by_size;
    for (const PageText& each : texts_) {
      images_by_size[size_of(each.page.image)].insert(each.page.image);
    }
    std::map<std::string, std::size_t> places;
    std::vector<std::vector<PageText>> groups;
    for (const PageText& each : texts_) {
      const std::string& image = each.page.image;
      const std::string key =
          images_by_size[size_of(image)].size() > 1 ? hash_of_file(image) : image;
      const auto [place, is_new] = places.try_emplace(key, groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].push_back(each);
    }
    return groups;
  }

  std::string hash_of_file(const std::string& image) const {
    try {
      return std::to_string(
          std::hash<std::string>()(read_whole(input_ / image, pages::max_scan_bytes)));
    } catch (const Error&) {
      return image;  // It fails by name when it is cut.
    }
  }

  void choose_among(const std::vector<PageText>& rivals) {
    const PageText& first = rivals.front();
    for (const PageText& other : rivals) {
      if (other.text_hash == first.text_hash) continue;
      listing_.bad_files.push_back(
          {first.page.file,
           fmt::format("{} has other text for the same image. {}", in_quotes(other.page.file),
                       other.format == first.format
                           ? "Convert only the folder that has the true text."
                           : "Choose with --xml page or --xml alto.")});
      return;
    }
    listing_.pages.push_back(first.page);
    for (const PageText& repeat : std::span(rivals).subspan(1)) {
      listing_.unused_xml.push_back({repeat.page.file, "another file has the same image and text"});
    }
  }

  fs::path input_;
  Listing& listing_;
  pages::ImageFinder finder_;
  std::vector<PageText> texts_;
  std::set<std::string> claimed_;
};

/// Images may lie anywhere, so it is the XML files that are in splits.
std::vector<std::string> find_splits_of_pages(const std::vector<std::string>& page_files,
                                              const InputFiles& files, ConvertOptions options,
                                              Listing& listing) {
  options.layout = Layout::pages;
  InputFiles pages{.images = page_files, .texts = page_files};
  std::vector<std::string> splits = find_splits(pages, options);
  std::ranges::move(pages.warnings, std::back_inserter(listing.warnings));
  InputFiles images{.images = files.images, .texts = files.images};
  if (!splits.empty() || find_splits(images, options).empty()) return splits;
  throw Error(fmt::format(
      "{}: its images are in splits, but its XML files are not. Move those into the splits' "
      "folders, or give --splits none to mix them.",
      printable(options.input)));
}

void note_other_xml(const std::vector<std::string>& page_files, const InputFiles& files,
                    const ConvertOptions& options, Listing& listing) {
  const std::set<std::string_view> taken(page_files.begin(), page_files.end());
  for (const std::string& file : files.xml) {
    if (taken.contains(file) || pages::is_catalogue_name(file)) continue;
    if (pages::format_of_file(fs::path(options.input) / file)) continue;
    listing.unused_xml.push_back({file, "it is neither PAGE nor ALTO"});
  }
}

}  // namespace

std::vector<std::string> find_page_files(const InputFiles& files, const ConvertOptions& options) {
  std::vector<std::string> found;
  for (const std::string& file : files.xml) {
    const auto format = pages::format_of_file(fs::path(options.input) / file);
    if (format && format == options.page_format.value_or(*format)) found.push_back(file);
  }
  return found;
}

Listing list_pages(const std::vector<std::string>& page_files, const InputFiles& files,
                   const ConvertOptions& options) {
  Listing listing{.layout = Layout::pages, .warnings = files.warnings};
  listing.splits = find_splits_of_pages(page_files, files, options, listing);
  const auto& splits = listing.splits;
  PageLister lister(options, listing);
  for (const std::string& file : page_files) {
    if (splits.empty() || std::ranges::count(splits, first_folder(file)) > 0) {
      lister.add(file);
    } else {
      listing.unused_xml.push_back({file, "it is in no split's folder"});
    }
  }
  lister.finish(files);
  if (listing.pages.empty() && listing.bad_files.empty()) {
    throw Error(fmt::format(
        "{}: no line in its PAGE or ALTO files has text. To pack whole images, give --layout.",
        printable(options.input)));
  }
  note_other_xml(page_files, files, options, listing);
  listing.description =
      fmt::format("the lines of {} in PAGE or ALTO", counted(std::ssize(listing.pages), "page"));
  return listing;
}

}  // namespace headrace::recordtool
