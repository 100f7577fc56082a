#pragma once

// What the ops that divide rows among ranks have in common.

#include <cstdint>
#include <headrace/rank.hpp>
#include <string_view>

#include "ops/engine/scope.hpp"

namespace headrace {

constexpr const char* padding_field = "is_padding";

void check_rank(std::string_view op, const Rank& rank);

/// One rank's claim on any number of rows.
struct Portion {
  struct Run {
    std::int64_t first = 0;
    std::int64_t size = 0;
  };

  /// What it gets of so many rows, padding included.
  std::int64_t size(std::int64_t rows) const { return rank.share_of(rows, remainder); }

  /// Its real rows, if each rank takes one run of them.
  Run run_of(std::int64_t rows) const;

  /// Puts the rank and the remainder before the op's other arguments.
  Dataset make_op(Definition op) const;

  Schema with_padding_field(const Schema& schema, const Shape& shape = {}) const;

  /// Under this scope, an input that might differ from rank to rank is an error.
  Scope scope_of_input(Scope scope) const;

  Rank rank;
  Remainder remainder;
};

}  // namespace headrace
