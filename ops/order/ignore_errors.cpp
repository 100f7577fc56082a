#include "lib/base/checks.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/losses.hpp"

namespace headrace {
namespace {

class IgnoreErrorsIterator final : public RowIterator {
 public:
  IgnoreErrorsIterator(const Dataset& input, const Scope& scope, CursorReader& from)
      : losses_(scope, from), input_(input, scope, from) {}

  std::size_t read(std::span<Row> out) override {
    while (true) {
      try {
        const std::size_t found = input_.read(out);
        losses_.saw_row();
        return found;
      } catch (const DataError& error) {
        losses_.skip(error, input_.is_endless());
      }
    }
  }

  void save(Cursor& to) const override {
    losses_.save(to);
    input_.save(to);
  }

 private:
  Losses losses_;
  RowInput input_;
};

}  // namespace

Dataset Dataset::ignore_errors(const IgnoreErrorsOptions& options) const {
  check_argument("ignore_errors", "max_errors", options.max_errors, 0, INT64_MAX);
  // A run that stopped at the ceiling can resume with a higher one.
  const Argument ceiling{"max_errors", options.max_errors, Role::tuning, Argument::Style::named};
  return Node::make({.name = "ignore_errors",
                     .arguments = {ceiling},
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality() == infinite ? infinite : unknown,
                     .traits = {.can_go_on = true},
                     .open = opens<IgnoreErrorsIterator>(*this),
                     .details = options});
}

}  // namespace headrace
