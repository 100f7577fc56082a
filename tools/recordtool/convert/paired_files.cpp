#include "recordtool/convert/paired_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <headrace/error.hpp>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "lib/text.hpp"
#include "recordtool/unicode.hpp"

namespace headrace::recordtool {
namespace {

namespace fs = std::filesystem;

// Formats that we cannot decode are here too, so that they are refused by name, not passed over.
constexpr std::array<std::string_view, 17> image_extensions{
    ".png",  ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif",
    ".webp", ".pbm", ".pgm",  ".ppm", ".pnm",  ".jp2", ".heic", ".avif"};

// What OCRopus and its heirs put before an image's extension, as in x.bin.png.
constexpr std::array<std::string_view, 4> processing_marks{".bin", ".nrm", ".raw", ".dew"};

// The better first. Beside x.gt.txt, x.txt is what a recogniser read.
constexpr std::array<std::string_view, 2> text_extensions{".gt.txt", ".txt"};

// The length of the first of `endings` that `name` has, in any case, or 0.
std::size_t ending_length(std::string_view name, std::span<const std::string_view> endings) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; };
  for (const std::string_view ending : endings) {
    if (name.size() > ending.size() &&
        std::ranges::equal(name.substr(name.size() - ending.size()), ending, {}, lower)) {
      return ending.size();
    }
  }
  return 0;
}

std::string without_ending(std::string name, std::span<const std::string_view> endings) {
  name.resize(name.size() - ending_length(name, endings));
  return name;
}

// macOS stores accents decomposed, and an image and its text may have come by different ways.
std::string composed(const std::string& name) { return to_nfc(name).value_or(name); }

bool is_junk(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

struct FolderContents {
  std::vector<std::string> folders;
  std::vector<std::string> images;
  std::vector<std::string> texts;
};

FolderContents list_contents(const fs::path& folder) {
  FolderContents contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    std::error_code broken_link;  // It counts as a file, and fails by name when it is read.
    if (is_junk(name)) continue;
    if (entry.is_directory(broken_link)) {
      contents.folders.push_back(std::move(name));
    } else if (ending_length(name, image_extensions) > 0) {
      contents.images.push_back(std::move(name));
    } else if (ending_length(name, text_extensions) > 0) {
      contents.texts.push_back(std::move(name));
    }
  }
  std::ranges::sort(contents.folders);
  std::ranges::sort(contents.images);
  std::ranges::sort(contents.texts);
  return contents;
}

// The text files of one folder, and which of them an image has claimed.
class Transcriptions {
 public:
  explicit Transcriptions(std::vector<std::string> names)
      : names_(std::move(names)), claimed_(names_.size()) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::size_t length = ending_length(names_[i], text_extensions);
      auto& by_stem = by_stem_[length == text_extensions[0].size() ? 0 : 1];
      by_stem.emplace(composed(without_ending(names_[i], text_extensions)), i);
    }
  }

  // The best file for `image`, or null. The lesser ones are then accounted for too.
  const std::string* claim_for(const std::string& image) {
    const std::string whole = composed(image);
    const std::string stem = without_ending(whole, image_extensions);
    const std::array<std::string, 3> stems{whole, stem, without_ending(stem, processing_marks)};
    const std::string* best = nullptr;
    for (const auto& by_stem : by_stem_) {
      for (const std::string& candidate : stems) {
        const auto found = by_stem.find(candidate);
        if (found == by_stem.end()) continue;
        claimed_[found->second] = true;
        if (!best) best = &names_[found->second];
      }
    }
    return best;
  }

  void list_unclaimed(const std::string& prefix, std::vector<std::string>& into) const {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!claimed_[i]) into.push_back(prefix + names_[i]);
    }
  }

 private:
  std::vector<std::string> names_;
  std::vector<bool> claimed_;
  std::array<std::map<std::string, std::size_t>, text_extensions.size()> by_stem_;
};

class PairFinder {
 public:
  // `prefix` is the folder's path within the input, with a final slash unless it is empty.
  void search(const fs::path& folder, const std::string& prefix) {
    // Links are followed, so they could lead in a circle, or to the same images twice.
    if (!visited_.insert(fs::canonical(folder)).second) {
      listing_.warnings.push_back(
          fmt::format("{}: a second way to a folder, which is read only once", folder.string()));
      return;
    }
    FolderContents contents = list_contents(folder);
    Transcriptions texts(std::move(contents.texts));
    std::set<const std::string*> taken;
    for (const std::string& image : contents.images) {
      const std::string* text = texts.claim_for(image);
      if (!text) {
        listing_.images_without_label.push_back(prefix + image);
        continue;
      }
      std::error_code unreadable;
      const auto bytes = static_cast<std::int64_t>(fs::file_size(folder / image, unreadable));
      listing_.samples.push_back({prefix + image, prefix + *text, unreadable ? 0 : bytes});
      if (!taken.insert(text).second) sharing_.push_back(prefix + image);
    }
    texts.list_unclaimed(prefix, listing_.labels_without_image);
    for (const std::string& name : contents.folders) search(folder / name, prefix + name + '/');
  }

  Listing finish() && {
    if (!sharing_.empty()) {
      listing_.warnings.push_back(
          fmt::format("these share a transcription with another image, and each is a record: {}",
                      quoted_list(sharing_)));
    }
    const auto ground_truths = std::ranges::count_if(listing_.samples, [](const Sample& sample) {
      return ending_length(sample.transcription, text_extensions) == text_extensions[0].size();
    });
    const std::int64_t others = std::ssize(listing_.samples) - ground_truths;
    listing_.layout = fmt::format("images beside {}", others == 0 ? ".gt.txt" : ".txt");
    if (ground_truths > 0 && others > 0) {
      listing_.layout = "images beside .gt.txt and .txt";
      listing_.warnings.push_back(
          fmt::format("the .txt file is used for {} without a .gt.txt file. Check that it holds "
                      "the true text, and not a recogniser's output",
                      counted(others, "image")));
    }
    return std::move(listing_);
  }

 private:
  Listing listing_;
  std::set<fs::path> visited_;
  std::vector<std::string> sharing_;
};

}  // namespace

Listing find_paired_files(const std::string& folder) {
  PairFinder finder;
  try {
    finder.search(folder, "");
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("{}: cannot list the folder: {}.", printable(error.path1().string()),
                            error.code().message()));
  }
  return std::move(finder).finish();
}

}  // namespace headrace::recordtool
