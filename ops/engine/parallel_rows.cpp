#include "ops/engine/parallel_rows.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/staged_input.hpp"

namespace headrace {
namespace {

class ParallelRows final : public RowIterator {
 public:
  ParallelRows(const Dataset& input, ReadAheadOptions options, MakeTransform make_transform,
               Scope scope, CursorReader& from)
      : scope_(std::move(scope)),
        job_bytes_(std::min(options.job_bytes, scope_.run->read_ahead_bytes / 4 + 1)),
        stage_(scope_),
        input_(input, stage_.producers_scope(), from) {
    options.source_may_wait = input_.may_wait();
    options.make_job = [this, make = std::move(make_transform)] {
      return std::make_unique<Chunk>(*this, make ? make() : nullptr);
    };
    stage_.start(std::move(options));
  }

  ~ParallelRows() override { stage_.close(); }

  std::size_t read(std::span<Row> out) override {
    while (auto* chunk = stage_.current<Chunk>()) {
      if (chunk->is_used_up()) {
        input_.pass_end(*chunk);
        stage_.finish_job();
        continue;
      }
      const std::size_t count = deliver(*chunk, out);
      if (chunk->is_used_up() && !chunk->is_last) stage_.finish_job();
      return count;
    }
    return 0;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  class Chunk final : public InputJob {
   public:
    Chunk(ParallelRows& owner, std::unique_ptr<Transform> transform)
        : owner_(owner), transform_(std::move(transform)), activity_(owner.scope_.run->monitor) {}

    void fill(std::int64_t most) override {
      has_work = transform_ != nullptr;
      if (std::exchange(holds_results_, false)) rows.swap(results_);
      owner_.stage_.fill([&] { read_rows(most); });
    }

    void work() override {
      owner_.stage_.run(activity_, [this] { transform_rows(); });
    }

   private:
    void read_rows(std::int64_t most) {
      StagedInput& input = owner_.input_;
      first_sequence_ = input.begin(*this);
      const std::int64_t between_marks = input.division().is_in_step() ? 1 : most;
      while (size < most && bytes < owner_.job_bytes_ && !is_last &&
             input.add(*this, std::min(between_marks, most - size), owner_.job_bytes_) > 0) {
      }
    }

    /// Inputs and results keep their own memory, as their shapes differ: each row is swapped out
    /// for its result, and comes back when the job is next filled.
    void transform_rows() {
      const Division& division = owner_.input_.division();
      if (std::ssize(results_) < size) results_.resize(size);
      transform_->prepare(std::span(rows).first(size));
      const Activity::Visit timed_by_the_transform(activity_, nullptr);
      std::int64_t result_bytes = 0;
      for (std::int64_t i = 0; i < size; ++i) {
        const std::int64_t number = division.sequence_after(first_sequence_, i);
        const bool goes_on = transform_row(number + division.rank.index, rows[i], results_[i]);
        result_bytes += results_[i].size();
        if (!goes_on) break;  // Nobody reads past this.
      }
      bytes = std::max(bytes, result_bytes);
      if (bytes > owner_.scope_.run->read_ahead_bytes) rows.clear();
      rows.swap(results_);
      holds_results_ = true;
    }

    bool transform_row(std::int64_t number, Row& row, Row& result) {
      try {
        if (row.has_failed()) std::rethrow_exception(row.take_error());
        if (owner_.stage_.producers_scope().stop.stop_requested()) throw_cancelled();
        transform_->apply(number, row, result.blank());
      } catch (const DataError&) {
        result.fail(std::current_exception());
      } catch (...) {
        result.fail(std::current_exception());
        return false;
      }
      return true;
    }

    ParallelRows& owner_;
    std::unique_ptr<Transform> transform_;
    Activity activity_;
    std::int64_t first_sequence_ = 0;
    std::vector<Row> results_;
    bool holds_results_ = false;
  };

  std::size_t deliver(Chunk& chunk, std::span<Row> out) {
    try {
      const std::size_t count = chunk.deliver(out);
      input_.pass(chunk, count);
      return count;
    } catch (...) {
      input_.pass(chunk, 1);
      throw;
    }
  }

  const Scope scope_;
  const std::int64_t job_bytes_;
  ParallelStage stage_;
  StagedInput input_;
};

}  // namespace

std::unique_ptr<Iterator> open_parallel_rows(const Dataset& input, ReadAheadOptions options,
                                             MakeTransform make_transform, const Scope& scope,
                                             CursorReader& from) {
  return std::make_unique<ParallelRows>(input, std::move(options), std::move(make_transform), scope,
                                        from);
}

}  // namespace headrace
