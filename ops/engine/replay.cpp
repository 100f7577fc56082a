#include "ops/engine/replay.hpp"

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

/// The newest stretch, if no earlier one holds a row.
std::int64_t RetainingInput::oldest_held() const {
  std::int64_t number = oldest_;
  while (number < newest_ && ring_[number & ring_mask_].held == 0) ++number;
  return number;
}

void RetainingInput::start_stretch() {
  oldest_ = oldest_held();  // The newest stays, since the row just read may yet be held.
  newest_ = rows_ >> shift_;
  if (newest_ - oldest_ > ring_mask_) {
    std::vector<Stretch> wider(2 * ring_.size());
    for (std::int64_t number = oldest_; number < newest_; ++number) {
      wider[number & (2 * ring_mask_ + 1)] = std::move(ring_[number & ring_mask_]);
    }
    ring_ = std::move(wider);
    ring_mask_ = 2 * ring_mask_ + 1;
  }
  Stretch& stretch = stretch_of(rows_);
  stretch.rows_before = rows_;
  stretch.errors_before = errors_;
  Cursors::clear(stretch.cursor);
  input_.save(stretch.cursor);
}

void RetainingInput::save(Cursor& to) const {
  const Stretch* oldest = &ring_[oldest_held() & ring_mask_];
  if (oldest->held == 0) {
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
