#include "ops/sources/indexed.hpp"

#include <algorithm>

#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

class IndexedRows final : public RandomAccess {
 public:
  IndexedRows(const RowSource& source, const Scope& scope)
      : source_(source),
        count_(scope.node->cardinality),
        first_identity_(static_cast<std::int64_t>(
            Random(scope.branches).child(scope.node->digest).bits() >> 2U)) {
    if (scope.demands.is_expanded && scope.node->files) {
      scope.run->opened_files.note_versions(*scope.node->files);
    }
  }

  std::int64_t count() const override { return count_; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    for (std::size_t i = 0; i < indices.size(); ++i) refer(indices[i], out[i]);
  }

  void refer(std::int64_t index, Row& row) const {
    row.refer(source_, {}, index, first_identity_ ^ index);
    row.bytes().clear();
  }

 private:
  const RowSource& source_;
  std::int64_t count_;
  std::int64_t first_identity_;
};

class IndexedIterator final : public RowIterator {
 public:
  IndexedIterator(const std::shared_ptr<const RowSource>& source, const Scope& scope,
                  CursorReader& from)
      : rows_(*source, scope), index_(from.read(rows_.count())) {}

  std::size_t read(std::span<Row> out) override {
    const std::size_t count = std::min<std::size_t>(out.size(), rows_.count() - index_);
    for (Row& row : out.first(count)) rows_.refer(index_++, row);
    return count;
  }

  void save(Cursor& to) const override { to.write(index_); }

 private:
  const IndexedRows rows_;
  std::int64_t index_;
};

}  // namespace

Dataset indexed_source(Definition source, std::shared_ptr<const RowSource> rows) {
  source.traits.errors_keep_places = true;
  source.open_random_access = [rows](const Scope& scope) {
    return std::make_unique<IndexedRows>(*rows, scope);
  };
  source.open = opens<IndexedIterator>(std::move(rows));
  return Node::make(std::move(source));
}

}  // namespace headrace
