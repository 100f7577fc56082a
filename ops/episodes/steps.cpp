#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "ops/engine/parts_iterator.hpp"
#include "ops/episodes/lost_row_lengths.hpp"
#include "ops/episodes/steps_by_index.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

/// Cuts one episode after another. Without a schema, each may have other fields.
class StepsInOrder {
 public:
  StepsInOrder(Cutting cutting, std::shared_ptr<const StepCutter> cutter)
      : cutting_(std::move(cutting)), cutter_(std::move(cutter)) {}

  std::int64_t begin(const Element& episode) {
    if (!cutter_ || !std::ranges::equal(episode.names(), *cutter_->fields())) {
      const Names fields = make_names({episode.names().begin(), episode.names().end()});
      cutter_ = std::make_shared<const StepCutter>(fields, cutting_);
    }
    return steps_ = cutter_->count_steps(episode_.emplace(episode));
  }

  void cut(const Element& episode, std::int64_t step, Element& out) {
    cutter_->cut(*episode_, episode.origin(), steps_, step, out);
  }

 private:
  Cutting cutting_;
  std::shared_ptr<const StepCutter> cutter_;
  std::optional<EpisodeInMemory> episode_;
  std::int64_t steps_ = 0;
};

Argument checked_windows(const StepsOptions& options) {
  constexpr std::int64_t farthest = 100'000;
  std::map<std::string, std::vector<std::int64_t>> windows;
  for (const auto& [field, window] : options.windows) {
    const std::string name = fmt::format("offset of {}", in_quotes(field));
    check_argument("steps", "the first " + name, window.first, -farthest, farthest);
    check_argument("steps", "the last " + name, window.last, window.first, farthest);
    windows[field] = {window.first, window.last};
  }
  return option("windows", windows);
}

void add_random_access(Definition& op, const std::shared_ptr<const StepCutter>& cutter) {
  auto found = EpisodeRecords::find(op.inputs.front());
  if (auto* records = std::get_if<EpisodeRecords>(&found)) {
    op.traits.is_indexed_out_of_order = records->is_out_of_order;
    read_steps_by_index(std::move(*records), cutter, op);
    return;
  }
  op.random_access_advice = fmt::format(
      "It does where only select, rename, take, skip and shard lie between it and tfds(), or "
      "parse_example() of tfrecord(). Here it follows {}: move that after the shuffle, or use "
      "shuffle().",
      std::get<std::string>(found));
}

Dataset add_steps(const Dataset& episodes, const Cutting& cutting) {
  check_no_row_lengths_are_lost(episodes, cutting);
  const Schema& schema = episodes.schema();
  const auto cutter =
      schema.known() ? std::make_shared<const StepCutter>(names_of(schema), cutting) : nullptr;
  const bool is_endless = episodes.cardinality() == Dataset::infinite;
  Definition op{.name = "steps",
                .arguments = {checked_windows(cutting.options),
                              option("prefix", cutting.options.prefix, std::string("steps"))},
                .inputs = {episodes},
                .schema = cutter ? cutter->schema(schema) : Schema(),
                .cardinality = is_endless ? Dataset::infinite : Dataset::unknown,
                .traits = {.trace = mixes_fields,
                           .gives_batches = false,
                           .gives_steps = true,
                           .can_fail = true,
                           .closes_gaps = true,
                           .holds_rows = true},
                .open = opens<PartsIterator<StepsInOrder>>(StepsInOrder(cutting, cutter))};
  add_random_access(op, cutter);
  return Node::make(std::move(op));
}

}  // namespace

Dataset Dataset::steps(const StepsOptions& options) const {
  Cutting cutting{options};
  if (options.prefix.ends_with('/')) cutting.options.prefix.pop_back();
  LateDecoding late =
      LateDecoding::of(*this) ? LateDecoding::of(*this)->parsed() : LateDecoding{*this};
  for (FieldDecoder& decoder : late.decoders) {
    if (decoder.uses_shape_field) cutting.with_shape_fields.insert(decoder.field);
    decoder.field = cutting.name_in_step(decoder.field).value_or(decoder.field);
  }
  return as_op("steps", [&] { return late.after(add_steps(late.encoded, cutting)); });
}

}  // namespace headrace
