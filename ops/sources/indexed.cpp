#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

class IndexedIterator final : public Iterator {
 public:
  IndexedIterator(const std::shared_ptr<const RandomAccess>& elements, const Context& /*context*/,
                  CursorReader& from)
      : elements_(*elements), count_(elements_.count()), index_(from.read(count_)) {}

  bool next(Element& out) override {
    if (index_ == count_) return false;
    elements_.read(index_++, out);
    return true;
  }

  void save(Cursor& to) const override { to.write(index_); }

 private:
  const RandomAccess& elements_;
  std::int64_t count_;
  std::int64_t index_;
};

}  // namespace

Dataset indexed_source(Op op, std::shared_ptr<const RandomAccess> elements,
                       std::function<std::vector<Content>()> contents) {
  op.cardinality = elements->count();
  op.open = opens<IndexedIterator>(elements);
  return Node::make(std::move(op),
                    {.contents = std::move(contents), .random_access = std::move(elements)});
}

}  // namespace headrace
