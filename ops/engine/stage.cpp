#include "ops/engine/stage.hpp"

#include <algorithm>

#include "lib/threads/waiting.hpp"

namespace headrace {

Row& RowJob::spare_row() {
  if (size == std::ssize(rows)) rows.emplace_back();
  // Other cores last used these rows and their memory, and a write would wait to get them back.
  constexpr std::int64_t ahead = 4;
  if (size + 2 * ahead < std::ssize(rows)) {
    __builtin_prefetch(&rows[size + 2 * ahead], 1);
    rows[size + ahead].bytes().prepare_to_write();
  }
  return rows[size];
}

std::size_t RowJob::deliver(std::span<Row> out) {
  Row* const next = &rows[delivered];
  if (next->has_failed()) {
    ++delivered;
    std::rethrow_exception(next->take_error());
  }
  const std::size_t most = std::min<std::size_t>(out.size(), size - delivered);
  std::size_t count = 0;
  for (; count < most && !next[count].has_failed(); ++count) swap(out[count], next[count]);
  delivered += count;
  return count;
}

ParallelStage::ParallelStage(const Scope& scope)
    : scope_(scope),
      on_outer_stop_(scope.stop, [this] { stop_.request_stop(); }),
      filling_(scope.run->monitor),
      producers_(scope) {
  producers_.activity = &filling_;
  producers_.stop = stop_.get_token();
}

void ParallelStage::start(ReadAheadOptions options) {
  Run& run = *scope_.run;
  options.max_bytes = std::min(options.max_bytes, run.read_ahead_bytes);
  options.stop = stop_;
  options.on_take = [stage = scope_.stage](double fill) { stage->note_fill(fill); };
  options.on_work = [&run](double seconds) { run.monitor.note_parallel_work(seconds); };
  ahead_.emplace(run.executor, std::move(options));
}

void ParallelStage::advance() {
  if (failure_) std::rethrow_exception(failure_);
  if (has_ended_) return;
  const Activity::Visit not_our_time(*scope_.activity, nullptr);
  current_ = &ahead_->take();
}

void ParallelStage::finish_job() {
  const Job& job = *std::exchange(current_, nullptr);
  has_ended_ = job.is_last;
  failure_ = job.failure;
  if (job.bytes > scope_.run->read_ahead_bytes) ahead_->give_back();
}

void ParallelStage::run(Activity& activity, const std::function<void()>& task) const {
  const Interruptible interruptible(producers_.stop);
  const Activity::Visit visit(activity, scope_.stage);
  task();
}

}  // namespace headrace
