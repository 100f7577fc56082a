#include <fmt/core.h>
#include <exception>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

class IgnoreErrorsIterator final : public Iterator {
 public:
  IgnoreErrorsIterator(const Dataset& input, const IgnoreErrorsOptions& options,
                       const Context& context, CursorReader& from)
      : options_(options),
        stage_(*Scope::of(context).stage),
        skipped_(from.read()),
        input_(input, context, from) {}

  bool next(Element& out) override {
    while (true) {
      try {
        return input_.next(out);
      } catch (const DataError& error) {
        skip(error);
      }
    }
  }

  void save(Cursor& to) const override {
    to.write(skipped_);
    input_.save(to);
  }

 private:
  void skip(const DataError& error) {
    if (skipped_ >= options_.max_errors) {
      std::throw_with_nested(Error(
          "ignore_errors",
          fmt::format("more than {} in one pass, which is max_errors. The last is from {}: {}",
                      counted(options_.max_errors, "bad row"), error.op(), error.reason()),
          error.origin()));
    }
    ++skipped_;
    ++stage_.errors;
    if (options_.on_error) {
      options_.on_error(error);
    } else {
      fmt::print(stderr, "headrace: skipped: {}\n", error.what());
    }
  }

  const IgnoreErrorsOptions& options_;
  Stage& stage_;
  std::int64_t skipped_;
  Input input_;
};

}  // namespace

Dataset Dataset::ignore_errors(const IgnoreErrorsOptions& options) const {
  check_argument("ignore_errors", "max_errors", options.max_errors, 0, INT64_MAX);
  // A run that stopped at the ceiling can resume with a higher one.
  return Node::make({.name = "ignore_errors",
                     .arguments = fmt::format("max_errors={}", options.max_errors),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality() == infinite ? infinite : unknown,
                     .open = opens<IgnoreErrorsIterator>(*this, options)},
                    {.arguments_matter = false});
}

}  // namespace headrace
