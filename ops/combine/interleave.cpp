#include <algorithm>
#include <map>

#include "lib/base/checks.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/combine/made_datasets.hpp"
#include "ops/engine/patience.hpp"
#include "ops/engine/retaining_input.hpp"
#include "ops/order/prefetch.hpp"
#include "ops/sources/file_source.hpp"

namespace headrace {
namespace {

struct Cycle {
  std::string op;
  std::function<Dataset(const Element&)> expand;
  std::int64_t length;
  InterleaveOptions options;
};

class InterleaveIterator final : public RowIterator {
 public:
  InterleaveIterator(const Dataset& input, const Cycle& cycle, const Scope& scope,
                     CursorReader& from)
      : cycle_(cycle),
        scope_(scope),
        patience_(cycle.op),
        children_(read_children(cycle.length, from)),
        turn_(from.read(std::ssize(children_))),
        taken_(from.read(cycle.options.block_length - 1)),
        input_(input, {.skips_gaps = true}, scope) {
    reopen_children(from);
  }

  std::size_t read(std::span<Row> out) override {
    while (find_child()) {
      Child& child = children_[turn_];
      const std::int64_t block = cycle_.options.block_length;
      const std::size_t most =
          cycle_.length == 1 ? out.size() : std::min<std::size_t>(out.size(), block - taken_);
      const std::size_t found = read_conforming(*child.rows, out.first(most), *scope_.node);
      taken_ = found == 0 ? 0 : (taken_ + static_cast<std::int64_t>(found)) % block;
      if (taken_ == 0) ++turn_;
      if (found > 0) {
        patience_.saw_row();
        return found;
      }
      input_.release(child.ticket);
      child = {};
    }
    return 0;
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
    RetainingInput::Ticket ticket = 0;
    std::unique_ptr<RowInput> rows{};
  };

  static std::vector<Child> read_children(std::int64_t most, CursorReader& from) {
    std::vector<Child> children(from.read(most));
    for (Child& child : children) child.number = from.read(-1, INT64_MAX);
    return children;
  }

  void reopen_children(CursorReader& from) {
    std::map<std::int64_t, Child*> waiting;
    for (Child& child : children_) waiting[child.number] = &child;
    std::map<std::int64_t, Element> sources;
    input_.open(from, [&](std::int64_t number, Row& row) {
      if (!waiting.contains(number)) return;
      row.move_to(sources[number]);
      waiting[number]->ticket = input_.hold();
    });
    for (Child& child : children_) {
      if (child.number < 0) continue;
      const auto source = sources.extract(child.number);
      if (!source) throw_position_misfit();
      child.rows = open_child(source.mapped(), child.number, from);
    }
  }

  std::unique_ptr<RowInput> open_child(const Element& source, std::int64_t number,
                                       CursorReader& from) const {
    const Interruptible interruptible(scope_.stop);
    Dataset rows = for_row(cycle_.op, source.origin(), [&] { return cycle_.expand(source); });
    if (cycle_.options.parallel) rows = with_background_reader(rows);
    return std::make_unique<RowInput>(rows, scope_, from, number);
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
    patience_.try_again(input_);
    CursorReader start;
    const std::int64_t number = input_.rows_read() - 1;
    std::unique_ptr<RowInput> rows = open_child(source_, number, start);
    children_[turn_] = {number, input_.hold(), std::move(rows)};
    return true;
  }

  const Cycle& cycle_;
  const Scope& scope_;
  Patience patience_;
  std::vector<Child> children_;
  std::size_t turn_;
  std::int64_t taken_;
  RetainingInput input_;
  Element source_;
};

Dataset add_interleave(const Dataset& input, Arguments arguments, const Cycle& cycle) {
  arguments.push_back(declared(cycle.options.schema));
  return Node::make({.name = cycle.op,
                     .arguments = std::move(arguments),
                     .inputs = {input},
                     .schema = cycle.options.schema,
                     .traits = traits_of_making_datasets(input, mixes_fields),
                     .open = opens<InterleaveIterator>(input, cycle)});
}

}  // namespace

Dataset Dataset::flat_map(std::function<Dataset(const Element&)> expand,
                          const FlatMapOptions& options) const {
  return add_interleave(
      *this, {}, {"flat_map", std::move(expand), 1, {.parallel = false, .schema = options.schema}});
}

Dataset Dataset::interleave(std::function<Dataset(const Element&)> expand,
                            std::int64_t cycle_length, const InterleaveOptions& options) const {
  check_argument("interleave", "cycle_length", cycle_length, 1, longest_cycle);
  check_argument("interleave", "block_length", options.block_length, 1);
  return add_interleave(*this,
                        {{"cycle_length", cycle_length},
                         option("block_length", options.block_length, 1),
                         option("parallel", options.parallel, true, Role::tuning)},
                        {"interleave", std::move(expand), cycle_length, options});
}

}  // namespace headrace
