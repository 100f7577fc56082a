#pragma once

// A saved position holds no rows. An op that holds some saves an earlier cursor of its input, and
// reads forward from there when it is restored. These are the two ways to do that.

#include <cstdint>
#include <functional>
#include <headrace/op.hpp>
#include <vector>

namespace headrace {

/// A place in a stream: a cursor, and how many rows and DataErrors came after it.
struct Bookmark {
  Cursor cursor{};
  std::int64_t rows = 0;
  std::int64_t errors = 0;

  void save(Cursor& to) const;
};

/// An input that can say where it is even after an error, when iterators cannot be saved.
class BookmarkedInput {
 public:
  /// Reads a saved Bookmark, and replays up to it.
  BookmarkedInput(const Dataset& dataset, const Context& context, CursorReader& from);

  bool next(Element& out) {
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

  /// The present place. It has a fresh cursor unless the last call threw.
  const Bookmark& mark();

 private:
  BookmarkedInput(const Bookmark& target, const Dataset& dataset, const Context& context,
                  CursorReader& from);

  Input input_;
  Bookmark mark_;
  bool can_save_ = true;
};

/// An input for an op that keeps rows. Rows are numbered from 0. The op says which it holds, and
/// when it is restored it is shown all rows again from the oldest of those.
class RetainingInput {
 public:
  /// A cursor is noted about every `stretch` rows, which is also the most that is replayed in vain.
  RetainingInput(const Dataset& dataset, std::int64_t stretch, const Context& context,
                 CursorReader& from);

  /// Call this once, before next(). `offer` must hold again the rows that were held.
  void replay(const std::function<void(std::int64_t number, Element& row)>& offer);

  bool next(Element& out) {
    try {
      if (!input_.next(out)) return false;
    } catch (const DataError&) {
      ++errors_;
      throw;
    }
    if (++rows_ >> shift_ != newest_) start_stretch();
    return true;
  }

  /// One more than the last row's number.
  std::int64_t rows_read() const { return rows_; }

  /// Only the last row read can be held.
  void hold(std::int64_t number) { ++stretch_of(number).held; }
  void release(std::int64_t number) { --stretch_of(number).held; }

  void save(Cursor& to) const;

 private:
  /// Row n belongs to the stretch numbered n >> shift_.
  struct Stretch {
    std::int64_t rows_before = 0;
    std::int64_t errors_before = 0;
    std::int64_t held = 0;
    Cursor cursor{};
  };

  Stretch& stretch_of(std::int64_t number) { return ring_[(number >> shift_) & ring_mask_]; }
  std::int64_t oldest_held() const;
  void start_stretch();

  int shift_;
  std::int64_t rows_;
  std::int64_t errors_ = 0;
  std::int64_t rows_to_replay_;
  std::int64_t errors_to_replay_;
  Input input_;

  // The stretches from oldest_ to newest_. Their places, and so their cursors' memory, are reused.
  std::vector<Stretch> ring_{2};
  std::int64_t ring_mask_ = 1;
  std::int64_t oldest_ = rows_ >> shift_;
  std::int64_t newest_ = oldest_;
};

}  // namespace headrace
