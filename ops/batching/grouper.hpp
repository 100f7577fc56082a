#pragma once

#include <cstdint>
#include <functional>
#include <headrace/op.hpp>
#include <map>
#include <optional>
#include <vector>

#include "ops/engine/retaining_input.hpp"

namespace headrace {

struct GroupingRule {
  struct Place {
    std::int64_t key = 0;
    std::int64_t capacity = 0;  ///< The rows that make this key's group full.
    Shape shape{};              ///< What counts towards max_padded_values.
  };

  /// Throws DataError for a row that has no place.
  std::function<Place(const Element&)> place{};

  std::optional<std::int64_t> max_padded_values{};
  std::optional<std::int64_t> max_age{};
  bool drop_remainder = false;
};

/// Sorts rows into groups by key, and gives out each group when it is complete. At the end of the
/// input it gives out the rest in key order, as tf.data does.
class Grouper {
 public:
  struct Group {
    std::int64_t key = 0;
    std::int64_t first = 0;  ///< The number of its first row in the input.
    std::vector<Element> rows{};
    std::int64_t size = 0;  ///< Still right after the rows have been moved out.
    Shape padded_shape{};
    std::vector<RetainingInput::Ticket> tickets{};
  };

  Grouper(const Dataset& input, GroupingRule rule, const Scope& scope, CursorReader& from);

  /// Releases the current group, and finds the next one. Returns false at the end.
  bool next();

  /// The group that next() found. Until it is released it is part of the saved position, and is
  /// here again after a restore.
  std::optional<Group>& current() { return current_; }
  void release();

  bool is_endless() const { return input_.is_endless(); }

  void save(Cursor& to) const;

 private:
  struct Saved;
  Grouper(const Saved& saved, const Dataset& input, GroupingRule rule, const Scope& scope,
          CursorReader& from);

  void restore_row(const Saved& saved, std::int64_t number, Element& row);
  void add(const GroupingRule::Place& place, std::int64_t number, Element& row);
  bool would_overflow(const GroupingRule::Place& place) const;
  std::optional<std::int64_t> key_due() const;
  void close(std::int64_t key);

  GroupingRule rule_;
  RetainingInput input_;
  std::map<std::int64_t, Group> open_;
  std::map<std::int64_t, std::int64_t> keys_by_first_row_;
  std::optional<std::int64_t> full_key_;
  std::optional<Group> current_;
  Element row_;
  std::vector<Element> spare_rows_;
};

}  // namespace headrace
