#include <headrace/tfds.hpp>
#include <map>
#include <string>
#include <tuple>

#include "recordtool/commands.hpp"
#include "recordtool/inputs.hpp"
#include "recordtool/message.hpp"
#include "recordtool/stats/feature_code.hpp"
#include "recordtool/stats/feature_tally.hpp"
#include "recordtool/stats/print_stats.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

class RecordTally {
 public:
  void add(std::string_view record, const Origin& origin) {
    bytes_.add(std::ssize(record));
    are_all_examples_ &= parse_any(record, parsed_) != Message::bytes;
    survey_.add(parsed_, origin);
    for (const auto& [name, feature] : parsed_.context().feature()) {
      tally_of({name, false, type_of(feature)}).add(feature, origin);
    }
    for (const auto& [name, steps] : parsed_.feature_lists().feature_list()) {
      tally_of({name, true, type_of(steps)}).add(steps, origin);
    }
  }

  Json describe() const {
    Json features = Json::array();
    for (const auto& [key, tally] : features_) {
      const auto& [name, has_steps, type] = key;
      features.push_back({{"name", name}, {"type", type}, {"sequence", has_steps}});
      tally.describe(bytes_.count(), features.back());
    }
    const bool can_parse = are_all_examples_ && !features.empty();
    return {{"records", bytes_.count()},
            {"bytes", bytes_.describe()},
            {"features", std::move(features)},
            {"to_parse", can_parse ? feature_code(survey_.propose()) : Json()}};
  }

 private:
  using Key = std::tuple<std::string, bool, std::string_view>;  // Name, whether it has steps, type.

  FeatureTally& tally_of(const Key& key) {
    return features_.try_emplace(key, std::get<0>(key)).first->second;
  }

  proto::SequenceExample parsed_;
  FeatureSurvey survey_;  // It also sets the limit on the number of features.
  bool are_all_examples_ = true;
  Histogram bytes_;
  std::map<Key, FeatureTally> features_;
};

void add_tfds_info(const TfdsInfo& info, Json& stats) {
  stats["tfds"] = {{"name", info.name}, {"version", info.version}, {"splits", info.splits}};
  for (Json& feature : stats["features"]) {
    const auto names = info.class_names.find(feature["name"].get<std::string>());
    if (names == info.class_names.end() || !feature.contains("classes")) continue;
    for (Json& one : feature["classes"]) {
      const Json& value = one["value"];
      if (!value.is_number_integer() || value.get<std::size_t>() >= names->second.size()) continue;
      one["name"] = names->second[value.get<std::size_t>()];
    }
  }
}

}  // namespace

int stats(const ReadOptions& options) {
  const Inputs inputs(options.records, options.split);
  RecordTally tally;
  inputs.scan([&](std::string_view record, const Origin& origin) { tally.add(record, origin); });
  Json description = tally.describe();
  if (inputs.tfds) add_tfds_info(tfds_info(inputs.tfds->path()), description);
  options.json ? print_json(description) : print_stats(description);
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
