#pragma once

#include <cstdint>
#include <headrace/op.hpp>
#include <string>
#include <vector>

namespace headrace {

/// What the engine needs from cursors, beyond their public faces.
struct Cursors {
  static std::vector<std::int64_t>& values(Cursor& cursor) { return cursor.values_; }
  static const std::vector<std::int64_t>& values(const Cursor& cursor) { return cursor.values_; }

  /// Stages save their inputs all the time, so an op that cannot replay only leaves its name. That
  /// becomes an error if the user asks for the position.
  static const std::string& obstacle(const Cursor& cursor) { return cursor.obstacle_; }
  static void note_obstacle(Cursor& cursor, const std::string& op) {
    if (!op.empty()) cursor.obstacle_ = op;
  }

  /// Keeps the memory.
  static void clear(Cursor& cursor) {
    cursor.values_.clear();
    cursor.obstacle_.clear();
  }

  static void append(const Cursor& from, Cursor& to) {
    to.values_.insert(to.values_.end(), from.values_.begin(), from.values_.end());
    note_obstacle(to, from.obstacle_);
  }

  static bool is_used_up(const CursorReader& reader) {
    return reader.cursor_ == nullptr || reader.next_ == reader.cursor_->values_.size();
  }
};

/// For a saved position that passed every check, and still does not lead where it did.
[[noreturn]] void throw_position_misfit();

}  // namespace headrace
