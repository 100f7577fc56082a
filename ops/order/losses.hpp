#pragma once

#include <cstdint>
#include <headrace/options.hpp>
#include <unordered_set>
#include <vector>

#include "ops/engine/scope.hpp"

namespace headrace {

/// What one pass of ignore_errors() has skipped, and whether it may skip more.
class Losses {
 public:
  /// `scope` is that op's.
  Losses(const Scope& scope, CursorReader& from);

  /// In a catch block: counts and reports the error, or throws Error if it may not be skipped.
  void skip(const DataError& error, bool is_input_endless);

  void saw_row() { known_in_a_row_ = 0; }

  void save(Cursor& to) const;

 private:
  struct Place {
    std::uint32_t identity;
    std::int64_t records;
  };

  void count(const DataError& error, std::uint32_t identity);
  void add(const Place& place);

  const IgnoreErrorsOptions& options_;
  Stage& stage_;
  bool is_paired_;

  std::int64_t of_unknown_rows_;  // Records lost in rows that could not be told again.
  std::int64_t total_ = of_unknown_rows_;
  std::unordered_set<std::uint32_t> known_;

  // A position has only these. The others count again when a resumed run meets them, and not
  // before.
  std::vector<Place> first_places_;

  std::int64_t known_in_a_row_ = 0;
};

}  // namespace headrace
