#include "ops/engine/cursors.hpp"

#include "lib/base/checks.hpp"

namespace headrace {
namespace {

// A header's three values. The first is the op's tag and the state together.
enum HeaderValue : std::uint8_t { tag_value, sequence_value, replay_value };
constexpr std::int64_t header_states = 3;

/// An entry that has ended has no tag, so it may stand for any op.
std::int64_t first_value(const Node& node, EntryHeader::State state) {
  return state == EntryHeader::ended ? std::int64_t{state} : node.tag * header_states + state;
}

}  // namespace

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

EntryHeader EntryHeader::read(const Node& node, CursorReader& from) {
  if (Cursors::cursor_of(from) == nullptr) return {};
  const std::int64_t first = from.read();
  const auto state = static_cast<State>(first % header_states);
  if (first != first_value(node, state)) throw_position_misfit();
  return {.state = state,
          .sequence = from.read(),
          .replay = from.read(state == ended ? 0 : largest_count)};
}

void EntryHeader::write(const Node& node, Cursor& to) const {
  to.write(first_value(node, state));
  to.write(sequence);
  to.write(replay);
}

void Bookmark::save(const Division& division, Cursor& to) const {
  const std::size_t start = Cursors::values(to).size();
  Cursors::append(cursor, to);
  if (rows == 0) return;
  std::int64_t* header = &Cursors::values(to)[start];
  header[tag_value] -= header[tag_value] % header_states;  // It gave rows, so it had not ended.
  header[sequence_value] = division.sequence_after(header[sequence_value], rows);
  header[replay_value] += rows;
}

}  // namespace headrace
