#include <headrace/sources.hpp>

#include "lib/base/permutation.hpp"
#include "ops/order/by_place.hpp"
#include "ops/order/shuffle.hpp"

namespace headrace {
namespace {

class PermutedRows final : public RowsByPlace {
 public:
  PermutedRows(const RandomAccess& elements, Random random)
      : elements_(elements), count_(elements.count()), order_(count_, random) {}

  std::int64_t count() const override { return count_; }
  void read(std::int64_t place, Element& out) override { elements_.read(order_(place), out); }
  bool is_remote() const override { return elements_.is_remote(); }
  PendingRow begin_read(std::int64_t place) override { return elements_.begin_read(order_(place)); }

 private:
  const RandomAccess& elements_;
  std::int64_t count_;
  Permutation order_;
};

}  // namespace

Dataset Dataset::global_shuffle(const ShuffleOptions& options) const {
  const auto open_by_place = [elements = random_access_of(*this, "global_shuffle"),
                              options](const Scope& scope) {
    return std::make_unique<PermutedRows>(*elements, scope.random_for_order(options));
  };
  // Counting is the only sequential work, so the reads all run in parallel.
  const auto open = [open_by_place](const Context& context, CursorReader& from) {
    const Scope& scope = Scope::of(context);
    return read_by_place(scope, range(open_by_place(scope)->count()), scope, from);
  };
  return Node::make({.name = "global_shuffle",
                     .arguments = with_shuffle_options("", options),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality(),
                     .random = true,
                     .open = open},
                    {.open_by_place = open_by_place, .hides_inputs = true});
}

}  // namespace headrace
