#include "record/example/survey.hpp"

#include <fmt/ranges.h>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "record/example/message.hpp"

namespace headrace {

void FeatureSurvey::Seen::add(const proto::Feature& feature, const Origin& origin) {
  if (const std::optional<DType> dtype = type_held_by(feature)) {
    first_of_type.try_emplace(*dtype, origin);
  }
  const int count = feature.bytes_list().value_size() + feature.float_list().value_size() +
                    feature.int64_list().value_size();
  length_varies |= count == 0 || count != length.value_or(count);
  length = count;
}

void FeatureSurvey::add(const proto::SequenceExample& record, const Origin& origin) {
  constexpr std::int64_t most_features = 100'000;
  ++records_;
  for (const auto& [name, feature] : record.context().feature()) {
    Seen& seen = features_[name];
    ++seen.records;
    seen.add(feature, origin);
  }
  for (const auto& [name, steps] : record.feature_lists().feature_list()) {
    Seen& seen = feature_lists_[name];
    ++seen.records;
    for (const proto::Feature& step : steps.feature()) seen.add(step, origin);
  }
  if (std::ssize(features_) + std::ssize(feature_lists_) <= most_features) return;
  throw Error("",
              fmt::format("the records so far have over {} different features, which is the limit.",
                          with_commas(most_features)),
              origin);
}

FeatureSurvey::Proposal FeatureSurvey::propose() const {
  Proposal proposal;
  proposal.features = features_for(features_, proposal.conflicts);
  proposal.sequence = features_for(feature_lists_, proposal.conflicts);
  return proposal;
}

Features FeatureSurvey::features_for(const SeenByName& all,
                                     std::vector<std::string>& conflicts) const {
  Features features;
  for (const auto& [name, seen] : all) {
    if (seen.first_of_type.size() == 1) {
      Shape shape{Shape::varies};
      if (!seen.length_varies && seen.records == records_) {
        shape = seen.length == 1 ? Shape() : Shape{seen.length.value()};
      }
      features.emplace_back(name, Feature{seen.first_of_type.begin()->first, shape});
    } else if (seen.first_of_type.size() > 1) {
      std::vector<std::string> places;
      places.reserve(seen.first_of_type.size());
      for (const auto& [dtype, origin] : seen.first_of_type) {
        places.push_back(fmt::format("{} in record {} of {}", dtype, with_commas(origin.record),
                                     printable(origin.file)));
      }
      conflicts.push_back(
          fmt::format("{} holds {}.", in_quotes(name), fmt::join(places, ", and ")));
    }
  }
  return features;
}

}  // namespace headrace
