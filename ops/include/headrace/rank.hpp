#pragma once

// For jobs of several processes. See Dataset::shard_by_rank() and Dataset::slice_by_rank().

#include <cstdint>
#include <headrace/export.hpp>
#include <optional>

namespace headrace {

/// What becomes of rows that do not divide evenly among the ranks.
enum class Remainder : std::uint8_t {
  drop,  ///< They are left out.
  pad,   ///< Ranks that are short repeat a row. The boolean field "is_padding" marks those.
  keep,  ///< The first ranks have one row more than the others.
};

/// One process of a job.
struct HEADRACE_API Rank {
  std::int64_t index = 0;  ///< From 0 to below the world size.
  std::int64_t world_size = 1;

  /// Reads the variables of torchrun, Open MPI, MPICH and Intel MPI, or Slurm's srun, in that
  /// order. Outside them all it is the only rank. Throws Error for a variable that is malformed,
  /// and where the variables leave the rank in doubt, as under Lightning's own launcher.
  static Rank from_environment();

  /// How many of so many rows it gets, padding included.
  std::int64_t share_of(std::int64_t rows, Remainder remainder) const;

  bool operator==(const Rank&) const = default;
};

struct ShardByRankOptions {
  /// The rows that all ranks take together in one step. With it, neither a step's rows nor their
  /// random draws depend on the world size, and a position resumes with another size of batch.
  /// Each rank's batch is then Rank::share_of() this.
  std::optional<std::int64_t> global_batch_size{};
};

}  // namespace headrace
