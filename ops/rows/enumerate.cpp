#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

constexpr const char* index_field = "index";

class EnumerateIterator final : public Iterator {
 public:
  EnumerateIterator(const Dataset& input, std::int64_t start, const Context& context,
                    CursorReader& from)
      : start_(start), counted_(from.read()), input_(input, context, from) {}

  bool next(Element& out) override {
    if (!input_.next(row_)) return false;
    as_op("enumerate",
          [&] { index_.add(row_, out).reset<std::int64_t>({})[0] = start_ + counted_; });
    ++counted_;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(counted_);
    input_.save(to);
  }

 private:
  std::int64_t start_;
  std::int64_t counted_;
  Input input_;
  Element row_;
  ExtraField index_{index_field, ExtraField::first};
};

Schema with_index(const Schema& schema) {
  if (!schema.known()) return {};
  std::vector<Field> fields{{index_field, DType::int64}};
  fields.insert(fields.end(), schema.fields().begin(), schema.fields().end());
  return Schema(std::move(fields));
}

}  // namespace

Dataset Dataset::enumerate(std::int64_t start) const {
  check_argument("enumerate", "start", start, -largest_count);
  return Node::make({.name = "enumerate",
                     .arguments = start == 0 ? "" : std::to_string(start),
                     .inputs = {*this},
                     .schema = as_op("enumerate", [&] { return with_index(schema()); }),
                     .cardinality = cardinality(),
                     .open = opens<EnumerateIterator>(*this, start)},
                    {.keeps_ranks_in_step = Node::of(*this).division.shares_positions()});
}

}  // namespace headrace
