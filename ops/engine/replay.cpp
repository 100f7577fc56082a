#include "ops/engine/replay.hpp"

#include <algorithm>
#include <bit>

#include "ops/engine/cursors.hpp"

namespace headrace {
namespace {

/// Reads exactly as many rows and errors as came the first time. Those errors have been reported
/// already; any other has not, and is thrown.
template <class Source, class Offer>
void read_again(Source& source, std::int64_t rows, std::int64_t errors, const Offer& offer) {
  Element row;
  while (rows > 0 || errors > 0) {
    try {
      if (!source.next(row) || rows-- == 0) throw_position_misfit();
    } catch (const DataError&) {
      if (errors-- == 0) throw;
      continue;
    }
    offer(row);
  }
}

}  // namespace

void Bookmark::save(Cursor& to) const {
  to.write(rows);
  to.write(errors);
  Cursors::append(cursor, to);
}

BookmarkedInput::BookmarkedInput(const Dataset& dataset, const Context& context, CursorReader& from)
    : BookmarkedInput({.rows = from.read(), .errors = from.read()}, dataset, context, from) {}

BookmarkedInput::BookmarkedInput(const Bookmark& target, const Dataset& dataset,
                                 const Context& context, CursorReader& from)
    : input_(dataset, context, from) {
  mark();
  read_again(*this, target.rows, target.errors, [](Element& /*row*/) {});
}

bool BookmarkedInput::next(Element& out) {
  can_save_ = false;
  try {
    const bool found = input_.next(out);
    mark_.rows += found ? 1 : 0;
    can_save_ = true;
    return found;
  } catch (const DataError&) {
    ++mark_.errors;
    throw;
  }
}

const Bookmark& BookmarkedInput::mark() {
  if (can_save_) {
    Cursors::clear(mark_.cursor);
    input_.save(mark_.cursor);
    mark_.rows = 0;
    mark_.errors = 0;
  }
  return mark_;
}

RetainingInput::RetainingInput(const Dataset& dataset, std::int64_t stretch, const Context& context,
                               CursorReader& from)
    : shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(stretch))) - 1),
      rows_(from.read()),
      rows_to_replay_(from.read()),
      errors_to_replay_(from.read()),
      input_(dataset, context, from) {
  start_stretch();
}

void RetainingInput::replay(const std::function<void(std::int64_t, Element&)>& offer) {
  read_again(*this, rows_to_replay_, errors_to_replay_,
             [&](Element& row) { offer(rows_ - 1, row); });
}

bool RetainingInput::next(Element& out) {
  try {
    if (!input_.next(out)) return false;
  } catch (const DataError&) {
    ++errors_;
    throw;
  }
  ++rows_;
  if (rows_ >> shift_ != (rows_ - 1) >> shift_) start_stretch();
  return true;
}

void RetainingInput::start_stretch() {
  // The last stretch stays, since the row just read may yet be held.
  while (stretches_.size() > 1 && stretches_.front().held == 0) stretches_.pop_front();
  stretches_.push_back({.rows_before = rows_, .errors_before = errors_});
  input_.save(stretches_.back().cursor);
}

void RetainingInput::save(Cursor& to) const {
  const auto oldest = std::ranges::find_if(stretches_, [](const Stretch& s) { return s.held > 0; });
  if (oldest == stretches_.end()) {
    to.write(rows_);
    Bookmark().save(to);
    input_.save(to);
    return;
  }
  to.write(oldest->rows_before);
  to.write(rows_ - oldest->rows_before);
  to.write(errors_ - oldest->errors_before);
  Cursors::append(oldest->cursor, to);
}

}  // namespace headrace
