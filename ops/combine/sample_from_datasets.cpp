#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <deque>
#include <headrace/sources.hpp>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "ops/combine/token_balance.hpp"
#include "ops/combine/weight_schedule.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/shuffle.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

constexpr const char* sample_op = "sample_from_datasets";

std::int64_t length_to_weigh(const std::string& field, const Shape& shape) {
  if (shape.rank() > 0) return shape[0];
  throw Error(fmt::format("{} is a scalar, so it has no length to weight by.", in_quotes(field)));
}

class SampleIterator final : public RowIterator {
 public:
  SampleIterator(const SampleOptions& options, const Scope& scope, CursorReader& from)
      : stop_on_empty_(options.stop_on_empty_dataset),
        weight_by_(options.weight_by),
        random_(scope.random_for_order({.seed = options.seed})),
        draws_(from.read()),
        schedule_(scope, draws_) {
    if (!weight_by_.empty()) balance_.emplace(scope.node->inputs.size(), from);
    for (const Dataset& dataset : scope.node->inputs) {
      Scope ours = scope;
      if (options.weights[inputs_.size()] == 0) ours.upstream = nullptr;  // It may be endless.
      inputs_.emplace_back(dataset, ours, from, std::ssize(inputs_));
    }
    sum_weights();
  }

  std::size_t read(std::span<Row> out) override {
    while (sums_.back() > 0) {
      const std::size_t chosen = balance_ ? choose_by_tokens() : choose_by_rows();
      const std::size_t found = inputs_.at(chosen).read(out.first(1));
      if (balance_ && found > 0) balance_->count(chosen, tokens_in(out.front().element()));
      if (schedule_.move_to(++draws_) || found == 0) sum_weights();
      if (found > 0 || stop_on_empty_) return found;
    }
    return 0;
  }

  void save(Cursor& to) const override {
    to.write(draws_);
    if (balance_) balance_->save(to);
    for (const RowInput& input : inputs_) input.save(to);
  }

 private:
  std::size_t choose_by_rows() const {
    // Below the total even after rounding, so it lands on a dataset with some weight.
    const double point =
        static_cast<double>(random_.child(draws_).bits() >> 12U) * 0x1p-52 * sums_.back();
    return std::ranges::upper_bound(sums_, point) - sums_.begin();
  }

  std::size_t choose_by_tokens() {
    if (std::exchange(are_weights_new_, false)) balance_->use_weights(schedule_.weights());
    return balance_->choose(weights_, random_);
  }

  std::int64_t tokens_in(const Element& row) const {
    return for_row(sample_op, row.origin(),
                   [&] { return length_to_weigh(weight_by_, row[weight_by_].shape()); });
  }

  void sum_weights() {
    weights_ = schedule_.weights();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].has_ended()) weights_[i] = 0;
    }
    sums_.resize(weights_.size());
    std::partial_sum(weights_.begin(), weights_.end(), sums_.begin());
    are_weights_new_ = true;
  }

  bool stop_on_empty_;
  std::string weight_by_;
  Random random_;
  std::int64_t draws_;
  WeightSchedule schedule_;
  std::deque<RowInput> inputs_;
  std::vector<double> weights_;  // With 0 for a dataset that has ended.
  std::vector<double> sums_;
  std::optional<TokenBalance> balance_;
  bool are_weights_new_ = true;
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
  Order order = order_from({.seed = full.seed});
  for (const Dataset& dataset : datasets) {
    if (full.weight_by.empty()) break;
    order = std::max(order, properties_of(dataset).order_by_values());
    if (!dataset.schema().known()) continue;
    as_op(sample_op,
          [&] { length_to_weigh(full.weight_by, dataset.schema()[full.weight_by].shape); });
  }
  const auto in_use = std::ranges::count_if(full.weights, [](double weight) { return weight > 0; });
  return Node::make({.name = sample_op,
                     .arguments = {{"weights", full.weights, Role::adjustable},
                                   option("stop_on_empty_dataset", full.stop_on_empty_dataset),
                                   option("seed", full.seed),
                                   option("weight_by", full.weight_by)},
                     .inputs = datasets,
                     .schema = schema,
                     .cardinality = cardinality_sampled(datasets, full),
                     .traits = {.is_random = true,
                                .order = order,
                                .endless_inputs_needed =
                                    full.stop_on_empty_dataset ? static_cast<int>(in_use) : 1},
                     .open = opens<SampleIterator>(full),
                     .details = full});
}

}  // namespace headrace
