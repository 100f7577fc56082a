#include "ops/batching/grouper.hpp"

#include <algorithm>
#include <utility>

#include "lib/core/values.hpp"
#include "ops/engine/cursors.hpp"

namespace headrace {
namespace {

Shape shape_around(Shape a, const Shape& b) {
  for (std::size_t axis = 0; axis < std::min(a.rank(), b.rank()); ++axis) {
    a[axis] = std::max(a[axis], b[axis]);
  }
  return a;
}

}  // namespace

/// A group is all rows with its first row's key, from that row on, so that number is enough.
struct Grouper::Saved {
  explicit Saved(CursorReader& from) : current_size(from.read()), current_first(from.read()) {
    for (std::int64_t count = from.read(); count > 0; --count) {
      firsts.push_back(from.read(INT64_MAX / 2 - last_first()) + last_first());
    }
  }

  std::int64_t last_first() const { return firsts.empty() ? 0 : firsts.back(); }

  std::int64_t current_size;
  std::int64_t current_first;
  std::vector<std::int64_t> firsts;
};

Grouper::Grouper(const Dataset& input, GroupingRule rule, const Scope& scope, CursorReader& from)
    : Grouper(Saved(from), input, std::move(rule), scope, from) {}

Grouper::Grouper(const Saved& saved, const Dataset& input, GroupingRule rule, const Scope& scope,
                 CursorReader& from)
    : rule_(std::move(rule)), input_(input, {.stretch = 32, .skips_gaps = true}, scope) {
  input_.open(from,
              [&](std::int64_t number, Row& row) { restore_row(saved, number, row.element()); });
  if (open_.size() != saved.firsts.size() ||
      (current_ ? current_->size : 0) != saved.current_size) {
    throw_position_misfit();
  }
}

void Grouper::restore_row(const Saved& saved, std::int64_t number, Element& row) {
  if (full_key_) throw_position_misfit();  // A full group is given out before any more is read.
  GroupingRule::Place place;
  try {
    place = rule_.place(row);
  } catch (const DataError&) {
    return;  // It was reported the first time.
  }
  if (saved.current_size > 0 && number == saved.current_first) {
    if (open_.contains(place.key)) throw_position_misfit();  // One key's groups close in order.
    current_ = Group{.key = place.key, .first = number};
  }
  if (current_ && current_->key == place.key && current_->size < saved.current_size) {
    current_->rows.push_back(std::move(row));
    current_->tickets.push_back(input_.hold());
    ++current_->size;
  } else if (open_.contains(place.key) || std::ranges::binary_search(saved.firsts, number)) {
    add(place, number, row);
  }
}

bool Grouper::next() {
  release();
  while (!current_) {
    if (const auto key = key_due()) {
      close(*key);
    } else if (input_.next(row_)) {
      const GroupingRule::Place place = rule_.place(row_);
      if (would_overflow(place)) close(place.key);
      add(place, input_.rows_read() - 1, row_);
    } else if (open_.empty() || rule_.drop_remainder) {
      return false;
    } else {
      close(open_.begin()->first);
    }
  }
  return true;
}

void Grouper::release() {
  if (!current_) return;
  for (const RetainingInput::Ticket ticket : current_->tickets) input_.release(ticket);
  std::ranges::move(current_->rows, std::back_inserter(spare_rows_));
  current_.reset();
}

void Grouper::save(Cursor& to) const {
  to.write(current_ ? current_->size : 0);
  to.write(current_ ? current_->first : 0);
  to.write(std::ssize(keys_by_first_row_));
  std::int64_t previous = 0;
  for (const auto& [first, key] : keys_by_first_row_)
    to.write(first - std::exchange(previous, first));
  input_.save(to);
}

void Grouper::add(const GroupingRule::Place& place, std::int64_t number, Element& row) {
  Group& group = open_[place.key];
  if (group.size == 0) {
    group = {.key = place.key, .first = number, .padded_shape = place.shape};
    keys_by_first_row_[number] = place.key;
  }
  group.padded_shape = shape_around(group.padded_shape, place.shape);
  group.rows.push_back(std::move(row));
  group.tickets.push_back(input_.hold());
  if (++group.size == place.capacity) full_key_ = place.key;
  if (!spare_rows_.empty()) {
    swap(row, spare_rows_.back());
    spare_rows_.pop_back();
  }
}

bool Grouper::would_overflow(const GroupingRule::Place& place) const {
  const auto found = rule_.max_padded_values ? open_.find(place.key) : open_.end();
  if (found == open_.end()) return false;
  const Group& group = found->second;
  const auto row_values =
      static_cast<std::int64_t>(size_of(shape_around(group.padded_shape, place.shape)));
  return row_values > *rule_.max_padded_values / (group.size + 1);
}

std::optional<std::int64_t> Grouper::key_due() const {
  if (full_key_ || !rule_.max_age || open_.empty()) return full_key_;
  const auto& [first, key] = *keys_by_first_row_.begin();
  return input_.rows_read() - first >= *rule_.max_age ? std::optional(key) : std::nullopt;
}

void Grouper::close(std::int64_t key) {
  current_ = std::move(open_.extract(key).mapped());
  keys_by_first_row_.erase(current_->first);
  full_key_.reset();
}

}  // namespace headrace
