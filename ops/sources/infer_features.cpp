#include <fmt/format.h>

#include <algorithm>
#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/waiting.hpp"
#include "record/example/message.hpp"
#include "record/example/survey.hpp"
#include "record/framing/reader.hpp"

namespace headrace {
namespace {

std::int64_t size_of_files(const std::vector<SourceFile>& files) {
  std::int64_t bytes = 0;
  for (const SourceFile& file : files) bytes += file.size();
  return bytes;
}

/// About `max_bytes` of them, evenly spaced from the first to the last.
std::vector<SourceFile> spread_of_files(std::vector<SourceFile> files, std::int64_t max_bytes) {
  std::erase_if(files, [](const SourceFile& file) { return file.size() == 0; });
  if (files.size() <= 2 || size_of_files(files) <= max_bytes) return files;
  const std::int64_t mean_size = size_of_files(files) / std::ssize(files);
  const auto count = std::clamp<std::size_t>(max_bytes / mean_size, 2, files.size());
  std::vector<SourceFile> chosen;
  chosen.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    chosen.push_back(files[i * (files.size() - 1) / (count - 1)]);
  }
  return chosen;
}

/// Each record has the same chance, as far as the sizes so far tell how many there are. A file's
/// first is always taken, so that no small file is passed over.
FeatureSurvey survey_sample(const char* op, const std::vector<SourceFile>& files,
                            std::int64_t sample_size) {
  const auto all_bytes = static_cast<double>(size_of_files(files));
  const std::stop_token stop = Interruptible::token();
  FeatureSurvey survey;
  proto::SequenceExample message;
  Random random(0);
  double records = 0;
  double bytes = 0;
  for (const SourceFile& file : files) {
    RecordReader reader(file);
    while (const std::optional<std::string_view> record = reader.next()) {
      if (stop.stop_requested()) throw_cancelled();
      records += 1;
      bytes += static_cast<double>(header_size + record->size() + footer_size);
      const double wanted = static_cast<double>(sample_size);
      const double chance = wanted / (all_bytes / bytes * records);
      const bool is_early = reader.origin().record == 0 || records <= wanted;
      if (!is_early && random.uniform() >= chance) continue;
      parse_message(op, *record, reader.origin(), message);
      survey.add(message, reader.origin());
    }
  }
  return survey;
}

FeatureSurvey::Proposal propose_features(const char* op, const Paths& paths,
                                         const InferFeaturesOptions& options) {
  check_argument(op, "sample_size", options.sample_size, 1);
  check_argument(op, "max_bytes", options.max_bytes, 1);
  return as_op(op, [&] {
    const auto files = spread_of_files(find_files(paths.patterns()), options.max_bytes);
    FeatureSurvey::Proposal proposal = survey_sample(op, files, options.sample_size).propose();
    if (!proposal.conflicts.empty()) {
      throw Error(fmt::format("{} No feature can read both. `recordtool stats` lists the others.",
                              proposal.conflicts.front()));
    }
    if (proposal.features.empty() && proposal.sequence.empty()) {
      throw Error("the files have no record with a feature.");
    }
    return proposal;
  });
}

}  // namespace

Features infer_features(const Paths& paths, const InferFeaturesOptions& options) {
  FeatureSurvey::Proposal proposal = propose_features("infer_features", paths, options);
  if (proposal.sequence.empty()) return std::move(proposal.features);
  throw Error("infer_features", "the records are SequenceExamples. Use infer_sequence_features().");
}

std::pair<Features, Features> infer_sequence_features(const Paths& paths,
                                                      const InferFeaturesOptions& options) {
  FeatureSurvey::Proposal proposal = propose_features("infer_sequence_features", paths, options);
  return {std::move(proposal.features), std::move(proposal.sequence)};
}

}  // namespace headrace
