#include "recordtool/convert/paired_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "lib/base/text.hpp"
#include "recordtool/text/file_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

// The text files, and which of them an image has claimed.
class Transcriptions {
 public:
  explicit Transcriptions(const std::vector<std::string>& names) : claimed_(names.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      auto& by_stem = by_stem_[is_ground_truth_name(names[i]) ? 0 : 1];
      by_stem.emplace(composed(without_text_extension(names[i])), i);
    }
  }

  // The best file for `image`. The lesser ones are then accounted for too.
  std::optional<std::size_t> claim_for(const std::string& image) {
    const std::string whole = composed(image);
    const std::string stem(without_image_extension(whole));
    const std::array stems{whole, stem, std::string(without_processing_mark(stem))};
    std::optional<std::size_t> best;
    for (const auto& by_stem : by_stem_) {
      for (const std::string& candidate : stems) {
        const auto found = by_stem.find(candidate);
        if (found == by_stem.end()) continue;
        claimed_[found->second] = true;
        if (!best) best = found->second;
      }
    }
    return best;
  }

  bool is_claimed(std::size_t text) const { return claimed_[text]; }

 private:
  std::vector<bool> claimed_;

  // The better first. Beside x.gt.txt, x.txt is what a recogniser read.
  std::array<std::unordered_map<std::string, std::size_t>, 2> by_stem_;
};

void describe_pairs(Listing& listing) {
  const auto ground_truths =
      std::ranges::count_if(listing.samples, is_ground_truth_name, &Sample::transcription);
  const std::int64_t others = std::ssize(listing.samples) - ground_truths;
  listing.description = fmt::format("images beside {}", others == 0 ? ".gt.txt" : ".txt");
  if (ground_truths == 0 || others == 0) return;
  listing.description = "images beside .gt.txt and .txt";
  listing.warnings.push_back(
      fmt::format("the .txt file is used for {} without a .gt.txt file. Check that it holds the "
                  "true text, and not a recogniser's output",
                  counted(others, "image")));
}

}  // namespace

Listing pair_files(const InputFiles& files) {
  Listing listing{.layout = Layout::pairs};
  Transcriptions texts(files.texts);
  std::vector<bool> taken(files.texts.size());
  std::vector<std::string> sharing;
  for (const std::string& image : files.images) {
    const std::optional<std::size_t> text = texts.claim_for(image);
    if (!text) {
      listing.images_without_label.push_back(image);
      continue;
    }
    listing.samples.push_back({.image = image, .transcription = files.texts[*text]});
    if (taken[*text]) sharing.push_back(image);
    taken[*text] = true;
  }
  for (std::size_t text = 0; text < files.texts.size(); ++text) {
    if (!texts.is_claimed(text)) listing.labels_without_image.push_back(files.texts[text]);
  }
  if (!sharing.empty()) {
    listing.warnings.push_back(
        fmt::format("these share a transcription with another image, and each is a record: {}",
                    quoted_list(sharing)));
  }
  describe_pairs(listing);
  return listing;
}

}  // namespace headrace::recordtool
