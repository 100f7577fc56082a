#include <headrace/sources.hpp>

#include "lib/permutation.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/read_ahead.hpp"
#include "ops/shuffle.hpp"

namespace headrace {
namespace {

class PermutedRead final : public Transform {
 public:
  PermutedRead(const RandomAccess& elements, const Permutation& order, const Scope& scope)
      : lane_(scope.run->monitor), elements_(elements), order_(order), stage_(scope.stage) {}

  void apply(std::int64_t number, Element& /*row*/, Element& result) override {
    const Lane::Visit visit(lane_, stage_);
    if (number >= elements_.count()) throw_position_misfit();
    elements_.read(order_(number), result);
  }

 private:
  Lane lane_;
  const RandomAccess& elements_;
  Permutation order_;
  Stage* stage_;
};

}  // namespace

Dataset Dataset::global_shuffle(const ShuffleOptions& options) const {
  // Counting is the only sequential work, so the reads all run in parallel.
  auto open = [elements = random_access_of(*this, "global_shuffle"), options](
                  const Context& context, CursorReader& from) {
    const Scope& scope = Scope::of(context);
    scope.stage->most_threads = scope.run->executor.threads();
    const Permutation order(elements->count(), scope.random_for_order(options));
    const auto make_read = [&rows = *elements, &scope, order] {
      return std::make_unique<PermutedRead>(rows, order, scope);
    };
    return std::make_unique<ReadAhead>(range(elements->count()),
                                       ReadAheadOptions{.make_transform = make_read}, scope, from);
  };
  return Node::make({.name = "global_shuffle",
                     .arguments = with_shuffle_options("", options),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality(),
                     .random = true,
                     .open = std::move(open)},
                    {.hides_inputs = true});
}

}  // namespace headrace
