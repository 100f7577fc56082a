#pragma once

// A cursor has an entry for each op that keeps state, and each entry holds those of its inputs. It
// speaks of the plan alone, so it is the same however that plan is run.

#include <algorithm>
#include <cstdint>
#include <headrace/op.hpp>
#include <string>
#include <vector>

#include "ops/plan/node.hpp"

namespace headrace {

/// What the engine needs from cursors, beyond their public faces.
struct Cursors {
  static std::vector<std::int64_t>& values(Cursor& cursor) { return cursor.values_; }
  static const std::vector<std::int64_t>& values(const Cursor& cursor) { return cursor.values_; }

  /// Stages save their inputs all the time, so an op that cannot replay only leaves its name. That
  /// tells a stage that its source may wait.
  static const std::string& unreplayable_op(const Cursor& cursor) { return cursor.unreplayable_; }

  static void note_unreplayable(Cursor& cursor, const std::string& op) {
    if (!op.empty()) cursor.unreplayable_ = op;
  }

  /// Resuming from the cursor may open again all that OpenedFiles has counted since.
  static std::int64_t files_opened(const Cursor& cursor) { return cursor.files_opened_; }

  static void note_files_opened(Cursor& cursor, std::int64_t count) {
    cursor.files_opened_ = std::min(cursor.files_opened_, count);
  }

  /// For the entry of an op that has ended, and will open nothing more.
  static void forget_files_opened(Cursor& cursor) { cursor.files_opened_ = INT64_MAX; }

  /// Keeps the memory.
  static void clear(Cursor& cursor) {
    cursor.values_.clear();
    cursor.unreplayable_.clear();
    forget_files_opened(cursor);
  }

  static void append(const Cursor& from, Cursor& to) {
    to.values_.insert(to.values_.end(), from.values_.begin(), from.values_.end());
    note_unreplayable(to, from.unreplayable_);
    note_files_opened(to, from.files_opened_);
  }

  /// Null at the start of a dataset.
  static const Cursor* cursor_of(const CursorReader& reader) { return reader.cursor_; }
  static std::size_t values_read(const CursorReader& reader) { return reader.next_; }

  static bool is_used_up(const CursorReader& reader) {
    return reader.cursor_ == nullptr || reader.next_ == reader.cursor_->values_.size();
  }
};

/// How each entry begins.
struct EntryHeader {
  enum State : std::uint8_t {
    open,
    ended,       ///< Nothing more of the entry follows.
    ended_whole  ///< The rest follows, since a larger count could make it go on.
  };

  /// Throws Error if the entry is another kind of op's.
  static EntryHeader read(const Node& node, CursorReader& from);
  void write(const Node& node, Cursor& to) const;

  State state = open;

  /// The sequence number of the op's next row, counting bad rows too. See Division.
  std::int64_t sequence = 0;

  /// The rest of the entry is from this many rows earlier, which resuming reads and drops.
  std::int64_t replay = 0;
};

/// A place in a dataset: a cursor, and how many good rows came after it.
struct Bookmark {
  void save(const Division& division, Cursor& to) const;

  Cursor cursor{};
  std::int64_t rows = 0;
};

/// For a saved position that passed every check, and still does not lead where it did.
[[noreturn]] void throw_position_misfit();

}  // namespace headrace
