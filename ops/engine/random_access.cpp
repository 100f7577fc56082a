#include "ops/engine/random_access.hpp"

#include <fmt/format.h>

#include <map>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

/// Random access outside any pipeline.
class Lookup {
 public:
  Lookup(const Dataset& dataset, std::string_view op)
      : run_(dataset, 0, {.seed = 0, .threads = 1, .read_ahead_bytes = 0}) {
    check_has_random_access(dataset, op);
    rows_ = open_random_access(dataset, Scope(run_, activity_));
  }

  const RandomAccess* operator->() const { return rows_.get(); }

 private:
  Run run_;
  Activity activity_{run_.monitor};
  std::unique_ptr<RandomAccess> rows_;
};

[[noreturn]] void refuse_without_seed(std::string_view op) {
  throw Error(op, "the answer depends on a pipeline's seed. Ask before the random op, or iterate.");
}

/// Of the op that a node's `sequential_op` describes.
std::string advice_of_obstacle(const Node& node) {
  for (const Dataset& input : node.inputs) {
    if (Node::of(input).sequential_op == node.sequential_op)
      return advice_of_obstacle(Node::of(input));
  }
  return node.random_access_advice;
}

}  // namespace

void check_has_random_access(const Dataset& dataset, std::string_view op) {
  const std::string& sequential_op = Node::of(dataset).sequential_op;
  if (sequential_op.empty()) return;
  const std::string advice = advice_of_obstacle(Node::of(dataset));
  throw Error(op,
              fmt::format("this needs random access, which {} does not give. {}", sequential_op,
                          advice.empty() ? "Call it before that op, or after a cache()." : advice));
}

std::unique_ptr<RandomAccess> open_random_access(const Dataset& input, const Scope& consumer,
                                                 std::optional<std::int64_t> branch) {
  return Node::of(input).open_random_access(consumer.enter(Node::of(input), branch));
}

std::int64_t rows_lost_by(const DataError& error) {
  return dynamic_cast<const ElementError*>(&error) != nullptr ? 1 : error.loss().records;
}

std::int64_t places_taken_by(const DataError& error, const Scope& op) {
  const Properties& rows = properties_of(op.node->input());
  if (!op.node->sequential_op.empty() || rows.places_vary() || rows.indices_may_shift) return 0;
  if (op.run->began_in_version_1) {
    throw Error("resume",
                fmt::format("this run began with Headrace 0.1, where {} gave another order: it now "
                            "counts a bad row too, and has met one. Start from the beginning, or "
                            "finish this run with 0.1. The row's error is from {}: {}",
                            op.node->description, error.op(), error.reason()),
                error.origin());
  }
  return rows_lost_by(error);
}

void change_good_rows(std::span<Row> rows, const std::function<void(std::size_t)>& change) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (Interruptible::token().stop_requested()) throw_cancelled();
    try {
      if (!rows[i].has_failed()) change(i);
    } catch (...) {
      rows[i].fail(std::current_exception());
    }
  }
}

void write_rows(std::span<Row> rows, const std::function<void(std::size_t, Element&)>& write) {
  for (Row& row : rows) row.blank();
  change_good_rows(rows, [&](std::size_t i) { write(i, rows[i].blank()); });
}

void read_from_parts(std::span<const std::int64_t> indices, std::span<Row> out,
                     const std::function<IndexInPart(std::int64_t)>& locate,
                     const std::function<std::shared_ptr<const RandomAccess>(std::int64_t)>& part) {
  struct Share {
    std::vector<std::int64_t> indices;
    std::vector<std::size_t> positions;
    std::vector<Row> rows;
  };
  std::map<std::int64_t, Share> shares;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const IndexInPart place = locate(indices[i]);
    Share& share = shares[place.part];
    share.indices.push_back(place.index);
    share.positions.push_back(i);
  }
  for (auto& [number, share] : shares) {
    if (shares.size() == 1) return part(number)->read(share.indices, out);
    for (const std::size_t position : share.positions)
      share.rows.push_back(std::move(out[position]));
    part(number)->read(share.indices, share.rows);
    for (std::size_t i = 0; i < share.rows.size(); ++i)
      swap(out[share.positions[i]], share.rows[i]);
  }
}

std::int64_t Dataset::count() const {
  if (cardinality() == infinite) throw Error("count", "the dataset is endless.");
  check_has_random_access(*this, "count");
  if (node_->properties.count_is_drawn) refuse_without_seed("count");
  return cardinality() >= 0 ? cardinality() : Lookup(*this, "count")->count();
}

Element Dataset::at(std::int64_t index) const {
  const Lookup rows(*this, "at");
  if (node_->properties.order == Order::drawn || node_->properties.changes_rows_at_random) {
    refuse_without_seed("at");
  }
  if (index < 0 || index >= rows->count()) {
    throw Error("at", fmt::format("there is no element {}: the dataset has {}, counted from 0.",
                                  with_commas(index), with_commas(rows->count())));
  }
  Row row;
  rows->read({&index, 1}, {&row, 1});
  Element element;
  row.move_to(element);
  return element;
}

}  // namespace headrace
