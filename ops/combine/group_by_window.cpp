#include "lib/base/checks.hpp"
#include "ops/combine/interleave.hpp"
#include "ops/engine/grouper.hpp"
#include "ops/engine/node.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

constexpr const char* group_op = "group_by_window";

struct Windows {
  std::function<std::int64_t(const Element&)> key;
  std::function<Dataset(std::int64_t, const Dataset&)> reduce;
  std::int64_t size;
  Schema row_schema;
  Schema schema;
};

class WindowRows final : public RandomAccess {
 public:
  explicit WindowRows(std::vector<Element> rows) : rows_(std::move(rows)) {}

  std::int64_t count() const override { return std::ssize(rows_); }
  void read(std::int64_t index, Element& out) const override { out = rows_[index]; }

 private:
  std::vector<Element> rows_;
};

class GroupByWindowIterator final : public Iterator {
 public:
  GroupByWindowIterator(const Dataset& input, const Windows& windows, const Context& context,
                        CursorReader& from)
      : windows_(windows),
        context_(context),
        watch_(group_op, input),
        groups_(input, rule(), context, from) {
    if (groups_.current()) open_window(from);
  }

  bool next(Element& out) override {
    while (!reduced_ || !next_conforming(*reduced_, out, group_op, windows_.schema)) {
      reduced_.reset();
      if (!groups_.next()) return false;
      watch_.saw_new_dataset();
      CursorReader start;
      open_window(start);
    }
    watch_.saw_row();
    return true;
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
        indexed_source({.name = "window", .schema = windows_.row_schema},
                       std::make_shared<WindowRows>(std::exchange(group.rows, {})));
    const Dataset reduced =
        for_row(group_op, origin, [&] { return windows_.reduce(group.key, window); });
    reduced_.emplace(reduced, context_, from, group.first);
  }

  const Windows& windows_;
  const Context& context_;
  EmptyDatasetWatch watch_;
  Grouper groups_;
  std::optional<Input> reduced_;
};

}  // namespace

Dataset Dataset::group_by_window(std::function<std::int64_t(const Element&)> key,
                                 std::function<Dataset(std::int64_t, const Dataset&)> reduce,
                                 std::int64_t window_size, const FlatMapOptions& options) const {
  check_argument(group_op, "window_size", window_size, 1);
  Windows windows{std::move(key), std::move(reduce), window_size, schema(), options.schema};
  return Node::make({.name = group_op,
                     .arguments = std::to_string(window_size),
                     .inputs = {*this},
                     .schema = options.schema,
                     .open = opens<GroupByWindowIterator>(*this, std::move(windows))},
                    {.opens_datasets = true});
}

}  // namespace headrace
