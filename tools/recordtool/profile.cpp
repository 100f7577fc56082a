#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <headrace/headrace.hpp>
#include <map>
#include <set>
#include <sstream>

#include "lib/base/progress.hpp"
#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/message.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t records_for_schema = 256;

// Works out from the first records how a user would parse and decode them.
class SchemaGuess {
 public:
  void add(std::string_view record) {
    proto::SequenceExample parsed;
    const Message message = recognise(record, parsed);
    ++records_;
    all_parse_ = all_parse_ && message != Message::bytes;
    has_steps_ = has_steps_ || message == Message::sequence;
    for (const auto& [name, feature] : parsed.context().feature()) {
      Seen& seen = context_[name];
      seen.types.insert(type_of(feature));
      seen.single = seen.single && value_count(feature) == 1;
      if (holds_one_image(feature)) add_image(feature.bytes_list().value(0), seen);
    }
    for (const auto& [name, steps] : parsed.feature_lists().feature_list()) {
      steps_[name].types.insert(type_of(steps));
      steps_[name].single = false;
    }
  }

  std::int64_t records() const { return records_; }

  Dataset parse_and_decode(Dataset rows) const {
    const Features context = features_of(context_);
    Features steps = features_of(steps_);
    std::erase_if(steps, [&](const auto& step) { return context_.contains(step.first); });
    if (!all_parse_ || (context.empty() && steps.empty())) return rows;
    rows = has_steps_ ? rows.parse_sequence_example(context, steps) : rows.parse_example(context);
    for (const auto& [name, seen] : context_) {
      if (seen.images == records_)
        rows = rows.decode_image(name, {.channels = seen.colour ? 3 : 1});
    }
    return rows;
  }

 private:
  struct Seen {
    std::set<std::string_view> types{};
    bool single = true;
    std::int64_t images = 0;
    bool colour = false;
  };

  static void add_image(const std::string& bytes, Seen& seen) {
    constexpr std::int64_t most_decoded = 16;
    if (++seen.images > most_decoded || seen.colour) return;
    Tensor pixels;
    image::decode(bytes, {}, pixels);
    seen.colour = pixels.shape()[2] >= 3;
  }

  template <class Value>
  static Feature feature_of(const Seen& seen) {
    return seen.single ? fixed<Value>({}, Value()) : varlen<Value>();
  }

  static Features features_of(const std::map<std::string, Seen>& all) {
    Features features;
    for (auto [name, seen] : all) {
      seen.types.erase(no_type);
      const std::string_view type = seen.types.size() == 1 ? *seen.types.begin() : "mixed";
      if (type == "int64") features.emplace_back(name, feature_of<std::int64_t>(seen));
      if (type == "float32") features.emplace_back(name, feature_of<float>(seen));
      if (type == "string") features.emplace_back(name, feature_of<std::string>(seen));
      if (type == "mixed" && !seen.types.empty()) {
        terminal::print_note(
            fmt::format("warning: {} is not parsed, as its type varies", in_quotes(name)));
      }
    }
    return features;
  }

  std::int64_t records_ = 0;
  bool all_parse_ = true;
  bool has_steps_ = false;
  std::map<std::string, Seen> context_;
  std::map<std::string, Seen> steps_;
};

Dataset typical_pipeline(const ProfileOptions& options) {
  Dataset rows = tfrecord(options.records);
  SchemaGuess schema;
  for (const Element& row : rows.take(records_for_schema)) {
    try {
      schema.add(row["record"].item<std::string>());
    } catch (const Error& error) {
      throw Error("", error.reason(), row.origin());
    }
  }
  if (schema.records() == 0) {
    throw Error(fmt::format("there are no records in {}.", quoted_paths(options.records)));
  }
  if (options.shuffle > 0) rows = rows.shuffle(options.shuffle);
  return schema.parse_and_decode(rows.repeat())
      .padded_batch(options.batch, {.add_lengths = false})
      .prefetch();
}

struct Measurement {
  std::int64_t records = 0;
  double seconds = 0;
  Stats stats{};
  std::string plan{};

  double rate() const { return static_cast<double>(records) / seconds; }
};

Measurement measure(const Dataset& batches, const ProfileOptions& options) {
  using Clock = std::chrono::steady_clock;
  terminal::ProgressBar bar("records");
  Measurement result{.plan = batches.explain({.threads = options.threads})};
  const Clock::time_point start = Clock::now();
  Pipeline run = batches.iterate({.seed = 0, .threads = options.threads});
  for (Element batch; result.seconds < options.seconds && run.next(batch);) {
    result.records += options.batch;
    result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    bar.update(
        {.done = result.records, .fraction = std::min(result.seconds / options.seconds, 1.0)});
  }
  result.stats = run.stats();
  std::ranges::reverse(result.stats.stages);  // As the rows flow.
  return result;
}

void print_profile_object(const Measurement& result) {
  Json stages = Json::array();
  for (const StageStats& stage : result.stats.stages) {
    stages.push_back({{"name", stage.name},
                      {"rows", stage.rows},
                      {"bytes", stage.bytes},
                      {"seconds", stage.seconds}});
  }
  const std::string& bottleneck = result.stats.bottleneck;
  print_json({{"records", result.records},
              {"seconds", result.seconds},
              {"records_per_s", result.rate()},
              {"plan", result.plan},
              {"stages", std::move(stages)},
              {"bottleneck", bottleneck.empty() ? Json() : Json(bottleneck)}});
}

void print_profile_table(const Measurement& result) {
  std::istringstream plan(result.plan);
  for (std::string line; std::getline(plan, line);) terminal::print_line(line);
  terminal::print_line();
  terminal::print_line(fmt::format("{} in {:.1f} s: {} a second", counted(result.records, "record"),
                                   result.seconds, with_commas(std::llround(result.rate()))));
  terminal::print_line();
  double busy = 1e-9;
  for (const StageStats& stage : result.stats.stages) busy += stage.seconds;
  constexpr std::string_view columns = "{:>8} {:>6} {:>12} {:>12} {:>9}  {}";
  terminal::print_line(
      fmt::format(columns, "own time", "share", "a record", "rows out", "bytes out", "stage"));
  const auto shortened = [](const std::string& name) {
    constexpr std::size_t longest = 60;  // A parse lists every feature.
    const std::size_t cut = name.size() > longest ? name.rfind(", ", longest) : std::string::npos;
    return printable(cut == std::string::npos ? name : name.substr(0, cut) + ", ...)");
  };
  for (const StageStats& stage : result.stats.stages) {
    terminal::print_line(fmt::format(
        columns, fmt::format("{:.2f} s", stage.seconds),
        fmt::format("{:.0f}%", 100 * stage.seconds / busy),
        fmt::format("{:.2f} us", 1e6 * stage.seconds / static_cast<double>(result.records)),
        with_commas(stage.rows), as_size(stage.bytes), shortened(stage.name)));
  }
  terminal::print_line();
  const std::string& bottleneck = result.stats.bottleneck;
  terminal::print_line("Bottleneck: " + (bottleneck.empty() ? "not measured. Give more --seconds"
                                                            : shortened(bottleneck)));
}

}  // namespace

int profile(const ProfileOptions& options) {
  const Measurement result = measure(typical_pipeline(options), options);
  options.json ? print_profile_object(result) : print_profile_table(result);
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
