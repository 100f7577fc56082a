#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

using Generator = std::function<std::optional<Element>()>;

class GeneratorIterator final : public Iterator {
 public:
  GeneratorIterator(Generator generate, const Schema& schema, const Context& /*context*/,
                    CursorReader& /*from*/)
      : generate_(std::move(generate)), schema_(schema) {}

  bool next(Element& out) override {
    return for_row("from_generator", {}, [&] {
      std::optional<Element> row = generate_();
      if (!row) return false;
      conform(*row, schema_);
      swap(out, *row);
      return true;
    });
  }

  void save(Cursor& /*to*/) const override {}

 private:
  Generator generate_;
  const Schema& schema_;
};

}  // namespace

Dataset from_generator(Generator next, const Schema& schema) {
  return Node::make({.name = "from_generator",
                     .schema = schema,
                     .traits = {.errors_keep_places = true, .is_replayable = false},
                     .open = opens<GeneratorIterator>(std::move(next), schema)});
}

}  // namespace headrace
