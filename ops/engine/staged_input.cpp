#include "ops/engine/staged_input.hpp"

#include <algorithm>

namespace headrace {
namespace {

/// Room for rows is made a little at a time, as a batch's size may be far more than there are.
constexpr std::int64_t most_rows_at_once = 256;

}  // namespace

StagedInput::StagedInput(const Dataset& dataset, const Scope& producers, CursorReader& from)
    : input_(dataset, producers, from) {
  input_.save(position_.cursor);
  may_wait_ = !Cursors::unreplayable_op(position_.cursor).empty();
}

std::int64_t StagedInput::begin(InputJob& job) const {
  job.delivered = 0;
  job.mark_count_ = 0;
  job.next_mark_ = 0;
  job.source_may_wait = may_wait_;
  return input_.sequence();
}

std::int64_t StagedInput::add(InputJob& job, std::int64_t count, std::int64_t most_bytes) {
  std::int64_t added = 0;
  while (added < count && (job.bytes < most_bytes || added == 0)) {
    // A position never replays an error, so the first good row after one gets a cursor.
    const std::int64_t wanted = is_after_error_ ? 1 : std::min(count - added, most_rows_at_once);
    if (std::ssize(job.rows) < job.size + wanted) job.rows.resize(job.size + wanted);
    const std::span<Row> room = std::span(job.rows).subspan(job.size, wanted);
    std::size_t found = 0;
    try {
      found = input_.read(room);
    } catch (const DataError&) {
      room.front().fail(std::current_exception());
      ++job.size;
      is_after_error_ = true;
      return added;
    }
    if (found == 0) {
      job.is_last = true;
      mark(job, job.size + 1);
      return added;
    }
    for (const Row& row : room.first(found)) job.bytes += row.size();
    job.size += static_cast<std::int64_t>(found);
    added += static_cast<std::int64_t>(found);
    if (std::exchange(is_after_error_, false) && added < count) mark(job, job.size);
  }
  mark(job, job.size);
  return added;
}

void StagedInput::mark(InputJob& job, std::size_t after) {
  if (job.mark_count_ == job.marks_.size()) job.marks_.emplace_back();
  InputJob::Mark& mark = job.marks_[job.mark_count_++];
  mark.after = after;
  Cursors::clear(mark.cursor);
  input_.save(mark.cursor);
  job.source_may_wait = may_wait_ = !Cursors::unreplayable_op(mark.cursor).empty();
}

void StagedInput::pass(InputJob& job, std::size_t count) {
  position_.rows += static_cast<std::int64_t>(count);
  while (job.next_mark_ < job.mark_count_ && job.marks_[job.next_mark_].after <= job.delivered) {
    InputJob::Mark& mark = job.marks_[job.next_mark_++];
    std::swap(position_.cursor, mark.cursor);
    position_.rows = static_cast<std::int64_t>(job.delivered - mark.after);
  }
}

void StagedInput::pass_end(InputJob& job) {
  if (job.next_mark_ == job.mark_count_ || job.failure) return;
  std::swap(position_.cursor, job.marks_[job.next_mark_++].cursor);
  position_.rows = 0;
}

}  // namespace headrace
