#include "recordtool/convert/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/random.hpp>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/split_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t default_shard_bytes = 128'000'000;
constexpr std::int64_t most_shards = 99'999;  // Their names have five digits.

// Users rely on this never changing: a line that moved would leak into training.
Random generator_for(const std::string& name, std::uint64_t seed) {
  Random random(seed);
  for (const char byte : composed(name)) {
    random = random.child(static_cast<unsigned char>(byte));
  }
  return random;
}

// The lines of one page stay on one side, and so do two images of one transcription.
bool is_for_validation(const Sample& sample, double fraction) {
  if (!sample.page_image.empty()) return generator_for(sample.page_image, 0).uniform() < fraction;
  const std::string& name = sample.transcription.empty() ? sample.image : sample.transcription;
  return generator_for(name, 0).uniform() < fraction;
}

// Sorting by a hash of each name makes the order the same however a file system spells accents.
void shuffle_by_name(std::vector<Sample>& samples, std::uint64_t seed) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  order.reserve(samples.size());
  for (const Sample& sample : samples) {
    order.emplace_back(generator_for(sample.image, seed).bits(), order.size());
  }
  std::ranges::sort(order);
  std::vector<Sample> shuffled;
  shuffled.reserve(samples.size());
  for (const auto& [hash, position] : order) shuffled.push_back(std::move(samples[position]));
  samples = std::move(shuffled);
}

std::int64_t shards_for(const std::vector<Sample>& samples, const ConvertOptions& options) {
  // A shrunk photograph takes about half a byte for each pixel of its square.
  const std::int64_t side = options.scaling.max_side;
  const std::int64_t most_bytes = side > 0 ? side * side / 2 : INT64_MAX;
  std::int64_t bytes = 0;
  for (const Sample& sample : samples) bytes += std::min(sample.image_bytes, most_bytes);
  const std::int64_t wanted = options.shards > 0 ? options.shards : bytes / default_shard_bytes + 1;
  return std::min<std::int64_t>({wanted, std::ssize(samples), most_shards});
}

std::vector<Part> parts_by_folder(std::vector<Sample> samples,
                                  const std::vector<std::string>& splits) {
  std::vector<Part> parts;
  if (splits.empty()) {
    parts.push_back({.samples = std::move(samples)});
    return parts;
  }
  parts.reserve(splits.size());
  for (const std::string& split : splits) parts.push_back({.name = split});
  for (Sample& sample : samples) {
    const auto part = std::ranges::find(parts, first_folder(sample.image), &Part::name);
    part->samples.push_back(std::move(sample));
  }
  for (const Part& part : parts) {
    if (!part.samples.empty()) continue;
    throw Error(fmt::format("nothing was written, because every image in {}/ has a bad file.",
                            printable(part.name)));
  }
  return parts;
}

Part& part_to_divide(std::vector<Part>& parts, const std::vector<std::string>& splits) {
  if (splits.empty()) {
    parts[0].name = "train";
    return parts[0];
  }
  if (std::ranges::count_if(splits, is_training_name) == 1 &&
      std::ranges::count(splits, Split::validation, split_mentioned_in) == 0) {
    return *std::ranges::find_if(parts, is_training_name, &Part::name);
  }
  throw Error(fmt::format(
      "--valid-fraction needs one split for training and none for validation, and the splits are "
      "{}. Leave it out, or give --splits none to mix them and divide anew.",
      quoted_list(splits)));
}

Part take_validation(Part& train, double fraction) {
  const std::int64_t total = std::ssize(train.samples);
  const bool are_lines = !train.samples.front().page_image.empty();
  Part valid{.name = "valid"};
  for (Sample& sample : std::exchange(train.samples, {})) {
    (is_for_validation(sample, fraction) ? valid : train).samples.push_back(std::move(sample));
  }
  if (!train.samples.empty() && !valid.samples.empty()) return valid;
  throw Error(
      fmt::format("--valid-fraction {} leaves {}/ with none of the {}{}. Change it, or add images.",
                  fraction, printable((train.samples.empty() ? train : valid).name),
                  counted(total, are_lines ? "line" : "image"),
                  are_lines ? ", as those of a page stay together" : ""));
}

}  // namespace

std::vector<Part> plan_parts(std::vector<Sample> samples, const std::vector<std::string>& splits,
                             const ConvertOptions& options) {
  std::vector<Part> parts = parts_by_folder(std::move(samples), splits);
  if (options.valid_fraction > 0) {
    parts.push_back(take_validation(part_to_divide(parts, splits), options.valid_fraction));
  }
  for (Part& part : parts) {
    shuffle_by_name(part.samples, options.seed);
    part.shards = shards_for(part.samples, options);
  }
  return parts;
}

}  // namespace headrace::recordtool
