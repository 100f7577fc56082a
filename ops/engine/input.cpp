#include <headrace/op.hpp>

#include "lib/base/checks.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

void throw_position_misfit() {
  throw Error("resume",
              "the position does not fit this dataset. Its data, or a function given to one of its "
              "ops, has changed since the position was saved.");
}

std::int64_t CursorReader::read(std::int64_t lowest, std::int64_t highest) {
  if (cursor_ == nullptr) return 0;
  if (next_ == cursor_->values_.size()) throw_position_misfit();
  const std::int64_t value = cursor_->values_[next_++];
  if (value < lowest || value > highest) throw_position_misfit();
  return value;
}

Iterator::~Iterator() = default;

// Every row of every op passes through here, so this is where stopping and statistics live, and no
// op has code for either.
struct Input::State {
  State(const Dataset& input, Scope input_scope) : dataset(input), scope(std::move(input_scope)) {
    if (scope.has_own_stage) meter.emplace(scope.run->monitor, *scope.stage);
  }

  Dataset dataset;
  Scope scope;
  std::optional<Meter> meter;
  std::unique_ptr<Iterator> iterator;  // Released at the end, with its files and buffers.
};

Input::Input(const Dataset& dataset, const Context& context, CursorReader& from,
             std::optional<std::int64_t> branch)
    : state_(
          std::make_unique<State>(dataset, Scope::of(context).enter(Node::of(dataset), branch))) {
  const bool has_ended = from.read(1) == 1;
  if (has_ended) return;
  const Op& op = state_->scope.node->op;
  const Interruptible interruptible(state_->scope.stop);
  state_->iterator = op.open(state_->scope, from);
  if (!state_->iterator) throw Error(op.name, "its open function returned no iterator.");
}

Input::Input(Input&& other) noexcept = default;
Input& Input::operator=(Input&& other) noexcept = default;
Input::~Input() = default;

bool Input::next(Element& out) {
  State& state = *state_;
  if (!state.iterator) [[unlikely]]
    return false;
  if (state.scope.stop.stop_requested()) throw_cancelled();
  const Lane::Visit visit(*state.scope.lane, state.scope.stage);
  try {
    if (state.iterator->next(out)) [[likely]] {
      if (state.meter) state.meter->count(out);
      return true;
    }
  } catch (const DataError&) {
    if (state.meter) ++state.scope.stage->errors;
    throw;
  }
  state.iterator.reset();
  return false;
}

void Input::save(Cursor& to) const {
  Cursors::note_obstacle(to, state_->scope.node->obstacle);
  to.write(state_->iterator ? 0 : 1);
  if (state_->iterator) state_->iterator->save(to);
}

}  // namespace headrace
