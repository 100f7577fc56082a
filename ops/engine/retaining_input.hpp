#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ops/engine/row_input.hpp"

namespace headrace {

struct Retention {
  /// A cursor is noted about this many rows apart, which is also the most replayed in vain.
  std::int64_t stretch = 16;

  /// Whether a long run of rows that are not held is stepped over. If not, all rows come again from
  /// the oldest that is held.
  bool skips_gaps = false;
};

/// An input for an op that keeps rows. A saved position holds no rows, so this saves an earlier
/// cursor, and reads forward from there when it is restored. Rows are numbered from 0.
class RetainingInput {
 public:
  using Ticket = std::uint32_t;
  using Offer = std::function<void(std::int64_t number, Row& row)>;

  RetainingInput(const Dataset& dataset, const Retention& retention, Scope scope);

  /// Call this once, first. `offer` is shown the rows that were held, among others, in their order,
  /// and must hold them again.
  void open(CursorReader& from, const Offer& offer);

  /// As RowInput's.
  std::size_t read(std::span<Row> out);
  bool next(Element& out);

  bool is_endless() const { return input_->is_endless(); }

  /// One more than the last row's number.
  std::int64_t rows_read() const { return rows_; }

  /// Holds one of the rows that the last call gave.
  Ticket hold() {
    ++stretches_[last_].held;
    return last_;
  }

  void release(Ticket ticket) { --stretches_[ticket].held; }

  void save(Cursor& to) const;

 private:
  /// The rows from one noted cursor to the next, and the errors among them.
  struct Stretch {
    std::int64_t held = 0;
    std::int64_t first_row = 0;
    std::int64_t first_error = 0;
    std::int64_t end_row = 0;
    std::int64_t end_error = 0;
    Cursor cursor{};
  };

  /// Stretches that are replayed in one go. Without a last it goes on to the present, and without a
  /// first it is only that.
  struct Segment {
    const Stretch* first = nullptr;
    const Stretch* last = nullptr;
  };

  template <class Read>
  std::size_t counted(const Read& read);

  void replay(std::int64_t rows, std::int64_t errors, const Offer& offer);
  void start_stretch();
  void forget_unheld_stretches();
  std::vector<Segment> split_at_gaps() const;
  std::int64_t shortest_gap() const;
  void save_segment(const Segment& segment, Cursor& to) const;

  Dataset dataset_;
  Retention retention_;
  Scope scope_;
  std::optional<RowInput> input_;
  std::int64_t rows_ = 0;
  std::int64_t errors_ = 0;
  bool has_met_end_ = false;

  std::vector<Stretch> stretches_;  // By ticket. Their places, and so their memory, are reused.
  std::vector<Ticket> in_use_;      // Oldest first.
  std::vector<Ticket> unused_;
  std::size_t crowd_ = 0;  // How many may be in use before the unheld ones are looked for.
  Ticket last_ = 0;        // Of the rows last given.
  std::int64_t stretch_end_ = 0;
};

}  // namespace headrace
