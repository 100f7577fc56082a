#include "recordtool/convert/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/random.hpp>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/file_names.hpp"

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

// By the transcription's name if it has one, so that two images of one line stay on one side.
bool is_for_validation(const Sample& sample, double fraction) {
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

std::int64_t shards_for(const std::vector<Sample>& samples, std::int64_t asked) {
  std::int64_t bytes = 0;
  for (const Sample& sample : samples) bytes += sample.image_bytes;
  const std::int64_t wanted = asked > 0 ? asked : bytes / default_shard_bytes + 1;
  return std::min<std::int64_t>({wanted, std::ssize(samples), most_shards});
}

}  // namespace

std::vector<Part> plan_parts(std::vector<Sample> samples, const ConvertOptions& options) {
  const std::int64_t total = std::ssize(samples);
  std::vector<Part> parts(1);
  if (options.valid_fraction > 0) {
    parts = {{.name = "train"}, {.name = "valid"}};
    for (Sample& sample : samples) {
      Part& part = parts[is_for_validation(sample, options.valid_fraction) ? 1 : 0];
      part.samples.push_back(std::move(sample));
    }
    samples = std::vector<Sample>();
  } else {
    parts[0].samples = std::move(samples);
  }
  for (Part& part : parts) {
    if (part.samples.empty()) {
      throw Error(
          fmt::format("--valid-fraction {} leaves {}/ with none of the {}. Change it, or "
                      "add images.",
                      options.valid_fraction, part.name, counted(total, "image")));
    }
    shuffle_by_name(part.samples, options.seed);
    part.shards = shards_for(part.samples, options.shards);
  }
  return parts;
}

}  // namespace headrace::recordtool
