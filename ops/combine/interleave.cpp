#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/combine/interleave.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/node.hpp"
#include "ops/engine/replay.hpp"
#include "ops/order/prefetch.hpp"

namespace headrace {
namespace {

struct Cycle {
  std::string op;
  std::function<Dataset(const Element&)> expand;
  std::int64_t length;
  InterleaveOptions options;
};

class InterleaveIterator final : public Iterator {
 public:
  InterleaveIterator(const Dataset& input, const Cycle& cycle, const Context& context,
                     CursorReader& from)
      : cycle_(cycle),
        context_(context),
        watch_(cycle.op, input),
        children_(read_children(cycle.length, from)),
        turn_(from.read(std::ssize(children_))),
        taken_(from.read(cycle.options.block_length - 1)),
        input_(input, 16, context, from) {
    reopen_children(from);
  }

  bool next(Element& out) override {
    while (find_child()) {
      Child& child = children_[turn_];
      const bool found = next_conforming(*child.rows, out, cycle_.op, cycle_.options.schema);
      if (!found) {
        input_.release(child.number);
        child = {};
      }
      if (!found || ++taken_ == cycle_.options.block_length) {
        taken_ = 0;
        ++turn_;
      }
      if (found) {
        watch_.saw_row();
        return true;
      }
    }
    return false;
  }

  void save(Cursor& to) const override {
    to.write(std::ssize(children_));
    for (const Child& child : children_) to.write(child.number);
    to.write(static_cast<std::int64_t>(turn_));
    to.write(taken_);
    input_.save(to);
    for (const Child& child : children_) {
      if (child.rows) child.rows->save(to);
    }
  }

 private:
  /// A place in the cycle, which may be vacant.
  struct Child {
    std::int64_t number = -1;  // Of the input row that it was made from.
    std::optional<Input> rows{};
  };

  static std::vector<Child> read_children(std::int64_t most, CursorReader& from) {
    std::vector<Child> children(from.read(most));
    for (Child& child : children) child.number = from.read(-1, INT64_MAX);
    return children;
  }

  void reopen_children(CursorReader& from) {
    std::map<std::int64_t, std::optional<Element>> sources;
    for (const Child& child : children_) sources[child.number];
    input_.replay([&](std::int64_t number, Element& row) {
      if (!sources.contains(number)) return;
      sources[number] = row;
      input_.hold(number);
    });
    for (Child& child : children_) {
      if (child.number < 0) continue;
      const std::optional<Element> source = std::exchange(sources[child.number], {});
      if (!source) throw_position_misfit();
      child = open_child(*source, child.number, from);
    }
  }

  Child open_child(const Element& source, std::int64_t number, CursorReader& from) const {
    const Interruptible interruptible(context_.stop_token());
    Dataset rows = for_row(cycle_.op, source.origin(), [&] { return cycle_.expand(source); });
    if (cycle_.options.parallel) rows = with_background_reader(rows);
    return {.number = number, .rows = Input(rows, context_, from, number)};
  }

  /// Moves the turn to an open child, opening one if its place is vacant. False if none is left.
  bool find_child() {
    while (true) {
      if (turn_ == children_.size() && std::ssize(children_) < cycle_.length)
        children_.emplace_back();
      if (turn_ == children_.size()) turn_ = 0;
      if (children_[turn_].rows) return true;
      if (input_.next(source_)) break;
      children_.erase(children_.begin() + static_cast<std::ptrdiff_t>(turn_));
      if (children_.empty()) return false;
      if (turn_ == children_.size()) turn_ = 0;
    }
    watch_.saw_new_dataset();
    CursorReader start;
    children_[turn_] = open_child(source_, input_.rows_read() - 1, start);
    input_.hold(children_[turn_].number);
    return true;
  }

  const Cycle& cycle_;
  const Context& context_;
  EmptyDatasetWatch watch_;
  std::vector<Child> children_;
  std::size_t turn_;
  std::int64_t taken_;
  RetainingInput input_;
  Element source_;
};

Dataset add_interleave(const Dataset& input, std::string arguments, const Cycle& cycle) {
  return Node::make({.name = cycle.op,
                     .arguments = std::move(arguments),
                     .inputs = {input},
                     .schema = cycle.options.schema,
                     .open = opens<InterleaveIterator>(input, cycle)},
                    {.opens_datasets = true});
}

}  // namespace

EmptyDatasetWatch::EmptyDatasetWatch(std::string_view op, const Dataset& input)
    : op_(op), is_endless_(Node::of(input).may_be_endless) {}

void EmptyDatasetWatch::saw_new_dataset() {
  constexpr std::int64_t patience = 10'000;
  if (!is_endless_ || ++opened_since_row_ <= patience) return;
  throw Error(
      op_,
      fmt::format("the last {} inputs all gave no rows, and the input is endless. If that is as it "
                  "should be, put this op before repeat().",
                  with_commas(patience)));
}

bool next_conforming(Input& input, Element& out, std::string_view op, const Schema& schema) {
  if (!input.next(out)) return false;
  if (schema.known()) as_op(op, [&] { conform(out, schema); });
  return true;
}

Dataset Dataset::flat_map(std::function<Dataset(const Element&)> expand,
                          const FlatMapOptions& options) const {
  return add_interleave(
      *this, "", {"flat_map", std::move(expand), 1, {.parallel = false, .schema = options.schema}});
}

Dataset Dataset::interleave(std::function<Dataset(const Element&)> expand,
                            std::int64_t cycle_length, const InterleaveOptions& options) const {
  check_argument("interleave", "cycle_length", cycle_length, 1, longest_cycle);
  check_argument("interleave", "block_length", options.block_length, 1);
  return add_interleave(*this,
                        fmt::format("{}, block_length={}{}", cycle_length, options.block_length,
                                    options.parallel ? "" : ", parallel=false"),
                        {"interleave", std::move(expand), cycle_length, options});
}

}  // namespace headrace
