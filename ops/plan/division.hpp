#pragma once

#include <cstdint>
#include <headrace/rank.hpp>
#include <string>

namespace headrace {

/// How a dataset's rows relate to those that other ranks get from the same ops.
///
/// Ranks are in step if, after equally many rows, each has come equally far through the undivided
/// input. Their cursors then describe that input alone, as long as none of them says "and then
/// replay so many rows", which would mean other rows at another world size. So while ranks are in
/// step, whatever reads ahead notes a cursor after every row that may be its last.
struct Division {
  bool is_in_step() const { return is_divided && parted_by.empty(); }

  /// Whether any position will do for any rank. One from within a global batch would not.
  bool shares_positions() const { return is_in_step() && global_batch == 0; }

  /// Rows are numbered across all ranks, for their random draws: a row's number is its sequence
  /// number plus the rank's index. Those start at 0, and are the same on all ranks in step.
  std::int64_t sequence_after(std::int64_t sequence, std::int64_t rows) const {
    if (global_batch == 0) return sequence + rows * rank.world_size;
    const std::int64_t within = sequence % global_batch;
    rows += within / rank.world_size;
    return sequence - within + rows / share * global_batch + rows % share * rank.world_size;
  }

  bool is_divided = false;
  Rank rank{};
  bool is_even = true;  ///< All ranks have equally many rows.

  /// Until the rows are batched: the size of the global batch if there is one, and of this rank's.
  std::int64_t global_batch = 0;
  std::int64_t share = 0;

  std::string parted_by{};  ///< The first op after which the ranks may be out of step.
};

}  // namespace headrace
