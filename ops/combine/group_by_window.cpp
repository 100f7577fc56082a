#include "lib/base/checks.hpp"
#include "ops/batching/grouper.hpp"
#include "ops/combine/made_datasets.hpp"
#include "ops/engine/patience.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

constexpr const char* group_op = "group_by_window";

struct WindowFunctions {
  std::function<std::int64_t(const Element&)> key;
  std::function<Dataset(std::int64_t, const Dataset&)> reduce;
  std::int64_t size;
  Schema row_schema;
};

class WindowRows final : public RowSource {
 public:
  explicit WindowRows(std::vector<Element> rows) : rows_(std::move(rows)) {}

  void make(const Row& row, Element& out) const override { out = rows_[row.index()]; }

 private:
  std::vector<Element> rows_;
};

class GroupByWindowIterator final : public RowIterator {
 public:
  GroupByWindowIterator(const Dataset& input, const WindowFunctions& windows, const Scope& scope,
                        CursorReader& from)
      : windows_(windows), scope_(scope), groups_(input, rule(), scope, from) {
    if (groups_.current()) open_window(from);
  }

  std::size_t read(std::span<Row> out) override {
    std::size_t found = 0;
    while (!reduced_ || (found = read_conforming(*reduced_, out, *scope_.node)) == 0) {
      reduced_.reset();
      if (!groups_.next()) return 0;
      patience_.try_again(groups_);
      CursorReader start;
      open_window(start);
    }
    patience_.saw_row();
    return found;
  }

  void save(Cursor& to) const override {
    groups_.save(to);
    if (reduced_) reduced_->save(to);
  }

 private:
  GroupingRule rule() const {
    return {.place = [this](const Element& row) {
      const std::int64_t key = for_row(group_op, row.origin(), [&] { return windows_.key(row); });
      return GroupingRule::Place{.key = key, .capacity = windows_.size};
    }};
  }

  void open_window(CursorReader& from) {
    Grouper::Group& group = *groups_.current();
    const Origin origin = group.rows.front().origin();
    const Dataset window =
        indexed_source({.name = "window", .schema = windows_.row_schema, .cardinality = group.size},
                       std::make_shared<WindowRows>(std::exchange(group.rows, {})));
    const Dataset reduced =
        for_row(group_op, origin, [&] { return windows_.reduce(group.key, window); });
    reduced_.emplace(reduced, scope_, from, group.first);
  }

  const WindowFunctions& windows_;
  const Scope& scope_;
  Patience patience_{group_op};
  Grouper groups_;
  std::optional<RowInput> reduced_;
};

}  // namespace

Dataset Dataset::group_by_window(std::function<std::int64_t(const Element&)> key,
                                 std::function<Dataset(std::int64_t, const Dataset&)> reduce,
                                 std::int64_t window_size, const FlatMapOptions& options) const {
  check_argument(group_op, "window_size", window_size, 1);
  WindowFunctions windows{std::move(key), std::move(reduce), window_size, schema()};
  return Node::make({.name = group_op,
                     .arguments = {{"window_size", window_size}, declared(options.schema)},
                     .inputs = {*this},
                     .schema = options.schema,
                     .traits = traits_of_making_datasets(*this, mixes_rows),
                     .open = opens<GroupByWindowIterator>(*this, std::move(windows))});
}

}  // namespace headrace
