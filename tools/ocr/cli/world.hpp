#pragma once

#include <memory>

#include "ocr/training/ranks.hpp"

namespace headrace::ocrtool {

/// The ranks that a launcher has started, joined by MPI. A failure of MPI itself ends them all.
class World : public ocr::Ranks {
 public:
  /// For a rank that has failed, whatever the others are doing. Of all that call it, it returns on
  /// just one, which then says why and calls abort(). The chief comes first.
  virtual void claim_last_word() = 0;

  /// Ends every rank, and gives the launcher this status.
  virtual void abort(int status) = 0;

  /// Collective, and the last call of a job that has succeeded.
  virtual void finish() = 0;
};

/// Whether this build can join any.
bool has_mpi();

/// Starts MPI, once in a process.
std::unique_ptr<World> join_world();

}  // namespace headrace::ocrtool
