// What <headrace/op.hpp> offers to users' own ops.

#include <algorithm>
#include <deque>
#include <headrace/op.hpp>

#include "ops/engine/retaining_input.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

/// Nothing is known of what it does with its rows, so it is taken to do anything.
Traits traits_of(const Op& op) {
  const bool is_source = op.inputs.empty();
  const auto trace = [is_source, is_random = op.random](FieldSet& unsteady, bool places_vary) {
    if (!is_source) mixes_rows(unsteady, places_vary);
    unsteady.all |= is_random;
  };
  return {.is_random = op.random,
          .order = op.random ? Order::drawn : Order::fixed,
          .trace = trace,
          .errors_keep_places = is_source,
          .endless_inputs_needed = 0,
          .is_replayable = op.replayable,
          .holds_rows = true,
          .needs_whole_input = true};
}

Dataset add_user_op(Op op) {
  if (op.name.empty() || !op.open || op.cardinality < Dataset::unknown) {
    throw Error("an Op needs a name, an open function, and a valid cardinality.");
  }
  return Node::make({.name = op.name,
                     .arguments = {{user_arguments, Word{op.arguments}}, declared(op.schema)},
                     .inputs = op.inputs,
                     .schema = op.schema,
                     .cardinality = op.cardinality,
                     .traits = traits_of(op),
                     .open = std::move(op.open)});
}

}  // namespace

Dataset::Dataset(Op op) : Dataset(add_user_op(std::move(op))) {}

struct Input::State : RowInput {
  using RowInput::RowInput;
};

Input::Input(const Dataset& dataset, const Context& context, CursorReader& from,
             std::optional<std::int64_t> branch)
    : state_(std::make_unique<State>(dataset, Scope::of(context), from, branch)) {}

Input::Input(Input&& other) noexcept = default;
Input& Input::operator=(Input&& other) noexcept = default;
Input::~Input() = default;

bool Input::next(Element& out) { return state_->next(out); }

void Input::save(Cursor& to) const { state_->save(to); }

struct BufferedInput::State {
  struct Held {
    std::int64_t number = 0;
    RetainingInput::Ticket ticket = 0;
    Element row{};
  };

  /// Consecutive rows, by their numbers.
  struct Range {
    std::int64_t first = 0;
    std::int64_t end = 0;
  };

  static std::vector<Range> read_ranges(CursorReader& from) {
    std::vector<Range> ranges;
    for (std::int64_t count = from.read(), end = 0; count > 0; --count) {
      const std::int64_t first = end + from.read(INT64_MAX / 2 - end);
      end = first + from.read(1, INT64_MAX / 2 - first);
      ranges.push_back({first, end});
    }
    return ranges;
  }

  State(const std::vector<Range>& ranges, const Dataset& dataset, const Scope& scope,
        CursorReader& from)
      : input(dataset, {.skips_gaps = true}, scope) {
    auto range = ranges.begin();
    input.open(from, [&](std::int64_t number, Row& row) {
      if (range == ranges.end() || number < range->first) return;
      if (number != range->first && (rows.empty() || number != rows.back().number + 1)) {
        throw_position_misfit();
      }
      row.move_to(rows.emplace_back(Held{number, input.hold()}).row);
      if (number + 1 == range->end) ++range;
    });
    if (range != ranges.end()) throw_position_misfit();
  }

  void write_ranges(Cursor& to) const {
    std::vector<Range> ranges;
    for (const Held& held : rows) {
      if (ranges.empty() || ranges.back().end != held.number) ranges.push_back({held.number});
      ranges.back().end = held.number + 1;
    }
    to.write(std::ssize(ranges));
    std::int64_t end = 0;
    for (const Range& range : ranges) {
      to.write(range.first - std::exchange(end, range.end));
      to.write(range.end - range.first);
    }
  }

  RetainingInput input;
  std::deque<Held> rows;
  Element spare;
};

BufferedInput::BufferedInput(const Dataset& dataset, const Context& context, CursorReader& from)
    : state_(std::make_unique<State>(State::read_ranges(from), dataset, Scope::of(context), from)) {
}

BufferedInput::~BufferedInput() = default;

bool BufferedInput::fetch() {
  if (!state_->input.next(state_->spare)) return false;
  state_->rows.push_back(
      {state_->input.rows_read() - 1, state_->input.hold(), std::move(state_->spare)});
  return true;
}

std::size_t BufferedInput::size() const { return state_->rows.size(); }

const Element& BufferedInput::operator[](std::size_t index) const {
  return state_->rows.at(index).row;
}

void BufferedInput::erase(std::size_t index) {
  State::Held& held = state_->rows.at(index);
  state_->input.release(held.ticket);
  swap(state_->spare, held.row);
  state_->rows.erase(state_->rows.begin() + static_cast<std::ptrdiff_t>(index));
}

void BufferedInput::save(Cursor& to) const {
  state_->write_ranges(to);
  state_->input.save(to);
}

}  // namespace headrace
