#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "ops/engine/random_access.hpp"
#include "ops/engine/stage.hpp"

namespace headrace {

/// Gives the rows of a RandomAccess in the order of their indices. Counting is the only serial
/// work, so they are read on all threads.
class IndexReader {
 public:
  IndexReader(std::unique_ptr<RandomAccess> rows, std::int64_t first, const Scope& scope);
  ~IndexReader() { stage_.close(); }

  /// As RowIterator's.
  std::size_t read(std::span<Row> out);

  std::int64_t next_index() const { return next_index_; }

 private:
  class Reads;

  std::int64_t most_rows_in_a_job() const;

  std::unique_ptr<RandomAccess> rows_;
  std::int64_t next_index_;
  std::int64_t next_to_read_;
  std::atomic<std::int64_t> rows_seen_ = 0;
  std::atomic<std::int64_t> bytes_seen_ = 0;
  ParallelStage stage_;
};

}  // namespace headrace
