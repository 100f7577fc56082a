#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

class ConcatenateIterator final : public Iterator {
 public:
  ConcatenateIterator(const Dataset& first, const Dataset& second, const Context& context,
                      CursorReader& from)
      : second_(second),
        context_(context),
        part_(from.read(1)),
        input_(part_ == 0 ? first : second, context, from, part_) {}

  bool next(Element& out) override {
    if (input_.next(out)) return true;
    if (part_ == 1) return false;
    CursorReader start;
    input_ = Input(second_, context_, start, 1);
    part_ = 1;
    return input_.next(out);
  }

  void save(Cursor& to) const override {
    to.write(part_);
    input_.save(to);
  }

 private:
  const Dataset& second_;
  const Context& context_;
  std::int64_t part_;
  Input input_;
};

std::int64_t cardinality_of_both(std::int64_t a, std::int64_t b) {
  if (a == Dataset::infinite || b == Dataset::infinite) return Dataset::infinite;
  return a < 0 || b < 0 || a > INT64_MAX - b ? Dataset::unknown : a + b;
}

}  // namespace

Dataset Dataset::concatenate(const Dataset& other) const {
  return Dataset(
      {.name = "concatenate",
       .inputs = {*this, other},
       .schema = as_op("concatenate", [&] { return common_schema(schema(), other.schema()); }),
       .cardinality = cardinality_of_both(cardinality(), other.cardinality()),
       .open = opens<ConcatenateIterator>(*this, other)});
}

}  // namespace headrace
