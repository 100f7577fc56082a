#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <deque>
#include <headrace/sources.hpp>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/combine/weight_schedule.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/shuffle.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

constexpr const char* sample_op = "sample_from_datasets";

class SampleIterator final : public RowIterator {
 public:
  SampleIterator(const SampleOptions& options, const Scope& scope, CursorReader& from)
      : stop_on_empty_(options.stop_on_empty_dataset),
        random_(scope.random_for_order({.seed = options.seed})),
        draws_(from.read()),
        schedule_(scope, draws_) {
    for (const Dataset& dataset : scope.node->inputs) {
      Scope ours = scope;
      if (options.weights[inputs_.size()] == 0) ours.upstream = nullptr;  // It may be endless.
      inputs_.emplace_back(dataset, ours, from, std::ssize(inputs_));
    }
    sum_weights();
  }

  std::size_t read(std::span<Row> out) override {
    while (sums_.back() > 0) {
      // Below the total even after rounding, so it lands on a dataset with some weight.
      const double point =
          static_cast<double>(random_.child(draws_).bits() >> 12U) * 0x1p-52 * sums_.back();
      const std::size_t chosen = std::ranges::upper_bound(sums_, point) - sums_.begin();
      const std::size_t found = inputs_.at(chosen).read(out.first(1));
      if (schedule_.move_to(++draws_) || found == 0) sum_weights();
      if (found > 0 || stop_on_empty_) return found;
    }
    return 0;
  }

  void save(Cursor& to) const override {
    to.write(draws_);
    for (const RowInput& input : inputs_) input.save(to);
  }

 private:
  void sum_weights() {
    sums_.clear();
    double sum = 0;
    for (const RowInput& input : inputs_) {
      sum += input.has_ended() ? 0 : schedule_.weights()[sums_.size()];
      sums_.push_back(sum);
    }
  }

  bool stop_on_empty_;
  Random random_;
  std::int64_t draws_;
  WeightSchedule schedule_;
  std::deque<RowInput> inputs_;
  std::vector<double> sums_;
};

void check_weights(const std::vector<double>& weights, std::size_t datasets) {
  const auto is_usable = [](double weight) {
    return weight == 0 || (weight > 0 && std::isnormal(weight));
  };
  if (weights.size() != datasets || !std::ranges::all_of(weights, is_usable) ||
      !std::isnormal(std::reduce(weights.begin(), weights.end()))) {
    throw Error(sample_op, fmt::format("give {} weights, none negative and not all 0, not {}.",
                                       datasets, weights));
  }
}

std::int64_t cardinality_sampled(const std::vector<Dataset>& datasets,
                                 const SampleOptions& options) {
  std::vector<std::int64_t> sizes;
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    if (options.weights[i] > 0) sizes.push_back(datasets[i].cardinality());
  }
  const auto endless = std::ranges::count(sizes, Dataset::infinite);
  if (endless == std::ssize(sizes) || (endless > 0 && !options.stop_on_empty_dataset))
    return Dataset::infinite;
  const auto [fewest, most] = std::ranges::minmax(sizes);
  if (options.stop_on_empty_dataset || fewest < 0 || most > INT64_MAX / std::ssize(sizes))
    return Dataset::unknown;
  return std::reduce(sizes.begin(), sizes.end());
}

}  // namespace

Dataset sample_from_datasets(const std::vector<Dataset>& datasets, const SampleOptions& options) {
  if (datasets.empty()) throw Error(sample_op, "give at least one dataset.");
  const auto mix = [&](const std::vector<Dataset>& all) {
    return sample_from_datasets(all, options);
  };
  if (const auto late = combine_before_decoding(datasets, mix)) return *late;
  SampleOptions full = options;
  if (full.weights.empty()) full.weights.assign(datasets.size(), 1);
  check_weights(full.weights, datasets.size());
  Schema schema = datasets.front().schema();
  for (const Dataset& dataset : datasets)
    schema = as_op(sample_op, [&] { return common_schema(schema, dataset.schema()); });
  const auto in_use = std::ranges::count_if(full.weights, [](double weight) { return weight > 0; });
  return Node::make({.name = sample_op,
                     .arguments = {{"weights", full.weights, Role::adjustable},
                                   option("stop_on_empty_dataset", full.stop_on_empty_dataset),
                                   option("seed", full.seed)},
                     .inputs = datasets,
                     .schema = schema,
                     .cardinality = cardinality_sampled(datasets, full),
                     .traits = {.is_random = true,
                                .order = order_from({.seed = full.seed}),
                                .endless_inputs_needed =
                                    full.stop_on_empty_dataset ? static_cast<int>(in_use) : 1},
                     .open = opens<SampleIterator>(full),
                     .details = full});
}

}  // namespace headrace
