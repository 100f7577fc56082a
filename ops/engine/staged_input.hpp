#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/engine/row_input.hpp"
#include "ops/engine/stage.hpp"

namespace headrace {

/// A job of rows from an input, with that input's cursor after some of them.
class InputJob : public RowJob {
 private:
  friend class StagedInput;

  struct Mark {
    std::size_t after = 0;  // So many of the job's rows, or one more than all for the end.
    Cursor cursor{};
  };

  std::vector<Mark> marks_;  // Only the first mark_count_ are in use.
  std::size_t mark_count_ = 0;
  std::size_t next_mark_ = 0;
};

/// An input that a stage's producers read ahead, and whose position is still the consumer's: the
/// last cursor that the consumer has passed, and the good rows since.
class StagedInput {
 public:
  StagedInput(const Dataset& dataset, const Scope& producers, CursorReader& from);

  // The producers'

  /// Empties a job. Returns the sequence number that its first row will have.
  std::int64_t begin(InputJob& job) const;

  /// Adds `count` good rows and notes the cursor there. It adds fewer at the end, after adding an
  /// error, or once the job has `most_bytes`. Returns how many.
  std::int64_t add(InputJob& job, std::int64_t count, std::int64_t most_bytes = INT64_MAX);

  bool may_wait() const { return may_wait_; }
  bool is_endless() const { return input_.is_endless(); }
  const Division& division() const { return input_.division(); }

  // The consumer's

  /// Moves the position past the job's rows up to `delivered`, of which `count` are new.
  void pass(InputJob& job, std::size_t count);

  /// The same for a job that is used up, if the input ended in it.
  void pass_end(InputJob& job);

  void save(Cursor& to) const { position_.save(division(), to); }

 private:
  void mark(InputJob& job, std::size_t after);

  RowInput input_;
  bool may_wait_;
  bool is_after_error_ = false;

  alignas(64) Bookmark position_;  // Clear of the cache lines that the producers write.
};

}  // namespace headrace
