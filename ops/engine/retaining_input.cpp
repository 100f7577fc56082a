#include "ops/engine/retaining_input.hpp"

#include <algorithm>

namespace headrace {
namespace {

/// What comes after a segment of a saved position. That is seldom anything but the present, so it
/// takes no value of its own, and is added to the count of errors, in this unit.
enum Sequel : std::uint8_t { the_present, the_inputs_end, another_segment };
constexpr std::int64_t sequel_unit = std::int64_t{1} << 48;

constexpr std::size_t most_segments = 8;

}  // namespace

RetainingInput::RetainingInput(const Dataset& dataset, const Retention& retention, Scope scope)
    : dataset_(dataset), retention_(retention), scope_(std::move(scope)) {}

void RetainingInput::open(CursorReader& from, const Offer& offer) {
  const Sequel last_sequel = retention_.skips_gaps ? another_segment : the_inputs_end;
  for (std::int64_t sequel = another_segment; sequel == another_segment;) {
    rows_ = from.read(rows_, INT64_MAX / 2);
    const std::int64_t rows = from.read();
    const std::int64_t errors_and_sequel = from.read(sequel_unit * (last_sequel + 1) - 1);
    const std::int64_t errors = errors_and_sequel % sequel_unit;
    sequel = errors_and_sequel / sequel_unit;
    input_.emplace(dataset_, scope_, from);
    start_stretch();
    replay(rows, errors, offer);
    has_met_end_ = sequel == the_inputs_end;
  }
  if (has_met_end_) scope_.note_end_of(Node::of(dataset_));
}

/// Reads exactly as many rows and errors as came the first time. Those errors have been reported
/// already; any other has not, and is thrown.
void RetainingInput::replay(std::int64_t rows, std::int64_t errors, const Offer& offer) {
  for (Row row; rows > 0 || errors > 0;) {
    try {
      if (read({&row, 1}) == 0 || rows-- == 0) throw_position_misfit();
    } catch (const DataError&) {
      if (errors-- == 0) throw;
      continue;
    }
    offer(rows_ - 1, row);
  }
}

template <class Read>
std::size_t RetainingInput::counted(const Read& read) {
  std::size_t count = 0;
  try {
    count = read();
  } catch (const DataError&) {
    ++errors_;
    throw;
  }
  has_met_end_ = count == 0;
  if (count == 0) return 0;
  rows_ += static_cast<std::int64_t>(count);
  last_ = in_use_.back();
  stretches_[last_].end_row = rows_;
  stretches_[last_].end_error = errors_;
  if (rows_ == stretch_end_) start_stretch();
  return count;
}

std::size_t RetainingInput::read(std::span<Row> out) {
  const std::size_t most = std::min<std::size_t>(out.size(), stretch_end_ - rows_);
  return counted([&] { return input_->read(out.first(most)); });
}

bool RetainingInput::next(Element& out) {
  return counted([&] { return input_->next(out) ? 1 : 0; }) > 0;
}

void RetainingInput::start_stretch() {
  if (in_use_.size() > crowd_) forget_unheld_stretches();
  if (unused_.empty()) {
    unused_.push_back(static_cast<Ticket>(stretches_.size()));
    stretches_.emplace_back();
  }
  Stretch& stretch = stretches_[in_use_.emplace_back(unused_.back())];
  unused_.pop_back();
  stretch.first_row = stretch.end_row = rows_;
  stretch.first_error = stretch.end_error = errors_;
  Cursors::clear(stretch.cursor);
  input_->save(stretch.cursor);
  stretch_end_ = rows_ + retention_.stretch;
}

/// The last one stays, since its rows may yet be held.
void RetainingInput::forget_unheld_stretches() {
  std::erase_if(in_use_, [this](Ticket ticket) {
    if (ticket == last_ || stretches_[ticket].held > 0) return false;
    unused_.push_back(ticket);
    return true;
  });
  crowd_ = in_use_.size() + in_use_.size() / 2 + 2;
}

/// A gap is worth stepping over if reading it would cost more than opening the input again.
std::vector<RetainingInput::Segment> RetainingInput::split_at_gaps() const {
  std::vector<const Stretch*> held;
  for (const Ticket ticket : in_use_) {
    if (stretches_[ticket].held > 0) held.push_back(&stretches_[ticket]);
  }
  const auto gap_after = [&](std::size_t i) {
    return (i + 1 < held.size() ? held[i + 1]->first_row : rows_) - held[i]->end_row;
  };
  std::vector<std::size_t> cuts;
  for (std::size_t i = 0; i < held.size(); ++i) {
    if (gap_after(i) > shortest_gap()) cuts.push_back(i);
  }
  std::ranges::sort(cuts, std::greater(), gap_after);
  cuts.resize(std::min(cuts.size(), most_segments - 1));
  std::ranges::sort(cuts);

  std::vector<Segment> segments{{held.front()}};
  for (const std::size_t cut : cuts) {
    segments.back().last = held[cut];
    segments.push_back({cut + 1 < held.size() ? held[cut + 1] : nullptr});
  }
  return segments;
}

std::int64_t RetainingInput::shortest_gap() const {
  return std::max<std::int64_t>(properties_of(dataset_).rows_replayed, 10'000);
}

void RetainingInput::save(Cursor& to) const {
  const auto found =
      std::ranges::find_if(in_use_, [this](Ticket ticket) { return stretches_[ticket].held > 0; });
  const Stretch* oldest = found == in_use_.end() ? nullptr : &stretches_[*found];
  if (!oldest || !retention_.skips_gaps || rows_ - oldest->end_row <= shortest_gap()) {
    save_segment({oldest}, to);
    return;
  }
  for (const Segment& segment : split_at_gaps()) save_segment(segment, to);
}

void RetainingInput::save_segment(const Segment& segment, Cursor& to) const {
  const auto [first, last] = segment;
  to.write(first ? first->first_row : rows_);
  to.write(first ? (last ? last->end_row : rows_) - first->first_row : 0);
  const std::int64_t errors = first ? (last ? last->end_error : errors_) - first->first_error : 0;
  const Sequel sequel = has_met_end_ ? the_inputs_end : the_present;
  to.write(errors + sequel_unit * (last ? another_segment : sequel));
  first ? Cursors::append(first->cursor, to) : input_->save(to);
}

}  // namespace headrace
