#include "ops/order/filter.hpp"

#include "lib/base/checks.hpp"
#include "ops/engine/patience.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

using Predicate = std::function<bool(const Element&)>;

class FilterIterator final : public RowIterator {
 public:
  FilterIterator(const Dataset& input, const Predicate& keep, const Scope& scope,
                 CursorReader& from)
      : op_(scope.node->name),
        keep_(keep),
        patience_(op_, 1'000'000, "rows were all rejected"),
        input_(input, scope, from) {}

  std::size_t read(std::span<Row> out) override {
    while (input_.read(out.first(1)) > 0) {
      const Element& row = out.front().view(spare_);
      if (for_row(op_, row.origin(), [&] { return keep_(row); })) {
        patience_.saw_row();
        return 1;
      }
      patience_.try_again(input_);
    }
    return 0;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  const std::string& op_;
  const Predicate& keep_;
  Patience patience_;
  Element spare_;
  RowInput input_;
};

}  // namespace

Dataset add_filter(const Dataset& input, Definition filter, Predicate keep) {
  filter.inputs = {input};
  filter.schema = input.schema();
  filter.traits.can_go_on = true;
  filter.open = opens<FilterIterator>(input, std::move(keep));
  return Node::make(std::move(filter));
}

Dataset Dataset::filter(Predicate keep) const {
  return add_filter(*this,
                    {.name = "filter", .traits = {.order = node_->properties.order_by_values()}},
                    std::move(keep));
}

}  // namespace headrace
