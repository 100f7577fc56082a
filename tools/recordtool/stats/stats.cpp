#include <fmt/format.h>

#include <map>
#include <string>
#include <tuple>

#include "lib/base/text.hpp"
#include "lib/io/paths.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/message.hpp"
#include "recordtool/scanner.hpp"
#include "recordtool/stats/feature_tally.hpp"
#include "recordtool/stats/print_stats.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t most_features = 100'000;

class RecordTally {
 public:
  void add(std::string_view record, const Origin& origin) {
    bytes_.add(std::ssize(record));
    parse_any(record, parsed_);
    for (const auto& [name, feature] : parsed_.context().feature()) {
      tally_of({name, false, type_of(feature)}, origin).add(feature, origin);
    }
    for (const auto& [name, steps] : parsed_.feature_lists().feature_list()) {
      tally_of({name, true, type_of(steps)}, origin).add(steps, origin);
    }
  }

  Json describe() const {
    Json features = Json::array();
    for (const auto& [key, tally] : features_) {
      const auto& [name, has_steps, type] = key;
      features.push_back({{"name", name}, {"type", type}, {"sequence", has_steps}});
      tally.describe(bytes_.count(), features.back());
    }
    return {{"records", bytes_.count()},
            {"bytes", bytes_.describe()},
            {"features", std::move(features)}};
  }

 private:
  using Key = std::tuple<std::string, bool, std::string_view>;  // Name, whether it has steps, type.

  FeatureTally& tally_of(const Key& key, const Origin& origin) {
    FeatureTally& tally = features_.try_emplace(key, std::get<0>(key)).first->second;
    if (std::ssize(features_) <= most_features) return tally;
    throw Error(
        "",
        fmt::format("the records so far have over {} different features, which is the limit.",
                    with_commas(most_features)),
        origin);
  }

  proto::SequenceExample parsed_;
  Histogram bytes_;
  std::map<Key, FeatureTally> features_;
};

}  // namespace

int stats(const ReadOptions& options) {
  const std::vector<SourceFile> files = find_files(options.records);
  Scanner scanner(files);
  RecordTally tally;
  for (std::size_t i = 0; i < files.size(); ++i) {
    scanner.scan_next(
        [&](std::string_view record, const Origin& origin) { tally.add(record, origin); },
        [](const RecordFault& fault) { throw fault; });
  }
  options.json ? print_json(tally.describe()) : print_stats(tally.describe());
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
