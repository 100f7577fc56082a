#include "lib/checks.hpp"
#include "lib/fields.hpp"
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
    if (!names_ || row_names_ != Internals::names(row_)) {
      std::vector<std::string> names{index_field};
      names.insert(names.end(), row_.names().begin(), row_.names().end());
      names_ = as_op("enumerate", [&] { return make_names(std::move(names)); });
      row_names_ = Internals::names(row_);
    }
    Internals::recycle(out, names_, row_.origin());
    Internals::row_origins(out).swap(Internals::row_origins(row_));
    out[0].reset<std::int64_t>({})[0] = start_ + counted_++;
    for (std::size_t i = 0; i < row_.size(); ++i) swap(out[i + 1], row_[i]);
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
  Names row_names_;
  Names names_;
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
  return Dataset({.name = "enumerate",
                  .arguments = start == 0 ? "" : std::to_string(start),
                  .inputs = {*this},
                  .schema = as_op("enumerate", [&] { return with_index(schema()); }),
                  .cardinality = cardinality(),
                  .open = opens<EnumerateIterator>(*this, start)});
}

}  // namespace headrace
