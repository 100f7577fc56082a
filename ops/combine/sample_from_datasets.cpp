#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <headrace/sources.hpp>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/scope.hpp"
#include "ops/order/shuffle.hpp"

namespace headrace {
namespace {

constexpr const char* sample_op = "sample_from_datasets";

class SampleIterator final : public Iterator {
 public:
  SampleIterator(const std::vector<Dataset>& datasets, const SampleOptions& options,
                 const Context& context, CursorReader& from)
      : weights_(options.weights),
        stop_on_empty_(options.stop_on_empty_dataset),
        random_(Scope::of(context).random_for_order({.seed = options.seed})),
        draws_(from.read()) {
    for (const Dataset& dataset : datasets) {
      if (from.read(1) == 1) weights_[inputs_.size()] = 0;
      inputs_.emplace_back(dataset, context, from, std::ssize(inputs_));
    }
    sum_weights();
  }

  bool next(Element& out) override {
    while (sums_.back() > 0) {
      // Below the total even after rounding, so it lands on a dataset with some weight.
      const double point =
          static_cast<double>(random_.child(draws_).bits() >> 12U) * 0x1p-52 * sums_.back();
      const std::size_t chosen = std::ranges::upper_bound(sums_, point) - sums_.begin();
      const bool found = inputs_.at(chosen).next(out);
      ++draws_;
      if (found || stop_on_empty_) return found;
      weights_[chosen] = 0;
      sum_weights();
    }
    return false;
  }

  void save(Cursor& to) const override {
    to.write(draws_);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      to.write(weights_[i] == 0 ? 1 : 0);
      inputs_[i].save(to);
    }
  }

 private:
  void sum_weights() {
    sums_.resize(weights_.size());
    std::partial_sum(weights_.begin(), weights_.end(), sums_.begin());
  }

  std::vector<double> weights_;  // 0 for a dataset that has ended.
  std::vector<double> sums_;
  bool stop_on_empty_;
  Random random_;
  std::int64_t draws_;
  std::vector<Input> inputs_;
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
  SampleOptions full = options;
  if (full.weights.empty()) full.weights.assign(datasets.size(), 1);
  check_weights(full.weights, datasets.size());
  Schema schema = datasets.front().schema();
  for (const Dataset& dataset : datasets)
    schema = as_op(sample_op, [&] { return common_schema(schema, dataset.schema()); });
  const std::string arguments = fmt::format(
      "{}{}", full.weights, full.stop_on_empty_dataset ? ", stop_on_empty_dataset" : "");
  return Dataset({.name = sample_op,
                  .arguments = with_shuffle_options(arguments, {.seed = full.seed}),
                  .inputs = datasets,
                  .schema = schema,
                  .cardinality = cardinality_sampled(datasets, full),
                  .random = true,
                  .open = opens<SampleIterator>(datasets, full)});
}

}  // namespace headrace
