#include "ops/batching/parallel_batches.hpp"

#include <algorithm>
#include <atomic>
#include <deque>

#include "ops/batching/batch.hpp"
#include "ops/engine/staged_input.hpp"
#include "ops/order/losses.hpp"

namespace headrace {
namespace {

using MakeBatchMaker = std::function<std::unique_ptr<BatchMaker>()>;

/// An ignore_errors() that is fused with the batching. It has its entry in a cursor all the same.
class FusedIgnoring {
 public:
  FusedIgnoring(const std::vector<Scope>& scopes, CursorReader& from) {
    const Scope* found = find(scopes);
    if (found == nullptr) return;
    node_ = found->node;
    CursorReader after_header = from;
    const EntryHeader header = EntryHeader::read(*node_, after_header);
    if (header.state == EntryHeader::ended) {
      CursorReader start;
      losses_.emplace(*found, start);  // That header is left for the input, which has ended too.
    } else {
      losses_.emplace(*found, from = after_header);
    }
  }

  /// False if the position is from a run that read ahead between the two ops.
  static bool can_resume(const std::vector<Scope>& scopes, CursorReader from) {
    const Scope* found = find(scopes);
    return found == nullptr || EntryHeader::read(*found->node, from).replay == 0;
  }

  /// In a catch block: skips the error, or else throws it on.
  void handle(const DataError& error, bool is_input_endless) {
    if (!losses_) throw;
    losses_->skip(error, is_input_endless);
  }

  void saw_row() {
    if (losses_) losses_->saw_row();
  }

  void save(Cursor& to) const {
    if (!losses_) return;
    EntryHeader().write(*node_, to);
    losses_->save(to);
  }

 private:
  static const Scope* find(const std::vector<Scope>& scopes) {
    const auto found = std::ranges::find_if(
        scopes, [](const Scope& scope) { return scope.node->details_if<IgnoreErrorsOptions>(); });
    return found == scopes.end() ? nullptr : &*found;
  }

  const Node* node_ = nullptr;
  std::optional<Losses> losses_;
};

/// Producers cut the rows where they expect batches to end. After a bad row the cuts that are under
/// way are wrong, and the consumer makes those few batches itself.
class ParallelBatches final : public Iterator {
 public:
  ParallelBatches(std::vector<Scope> scopes, MakeBatchMaker make_maker, CursorReader& from,
                  std::int64_t max_bytes)
      : scopes_(std::move(scopes)),
        batches_(*scopes_.front().node->details_if<MakesBatches>()),
        make_maker_(std::move(make_maker)),
        ignoring_(scopes_, from),
        stage_(scopes_.back()),
        input_(scopes_.back().node->input(), stage_.producers_scope(), from) {
    for (const Scope& scope : std::span(scopes_).subspan(1)) {
      if (scope.has_own_stage) meters_.emplace_back(scope.run->monitor, *scope.stage);
    }
    scopes_.back().stage->most_threads = scopes_.back().run->executor.threads();
    stage_.start({.make_job = [this] { return std::make_unique<Cuts>(*this); },
                  .max_threads = 0,
                  .max_bytes = max_bytes,
                  .jobs_a_producer = 1,
                  .fewest_job_items = batches_.size,
                  .job_items = 8192,
                  .job_bytes = std::int64_t{1} << 20});
  }

  ~ParallelBatches() override { stage_.close(); }

  bool next(Element& out) override {
    while (Cuts* job = stage_.current<Cuts>()) {
      if (gathered_ == 0 && take_made_batch(*job, out)) return true;
      if (has_bad_rows_) {
        has_bad_rows_ = drop_a_bad_row();
      } else if (gathered_ == batches_.size) {
        if (make_gathered(out)) return true;
        has_bad_rows_ = true;
      } else if (make_short_last_batch(*job, out)) {
        return true;
      } else if (!job->is_before_error_or_end() || !drop_a_bad_row()) {
        job->is_used_up() ? finish(*job) : gather(*job);
      }
    }
    return gathered_ > 0 && !batches_.drop_remainder && make_gathered(out);
  }

  void save(Cursor& to) const override {
    ignoring_.save(to);
    input_.save(to);
  }

 private:
  /// The rows of some batches, and the batches of those that are whole.
  class Cuts final : public InputJob {
   public:
    struct Cut {
      std::size_t begin = 0;
      bool is_made = false;
      Element batch{};
      std::exception_ptr error{};
    };

    explicit Cuts(ParallelBatches& owner)
        : owner_(owner),
          maker_(owner.make_maker_()),
          activity_(owner.scopes_.front().run->monitor) {}

    void fill(std::int64_t most) override {
      owner_.input_.begin(*this);
      count_ = next_ = 0;
      owner_.stage_.fill([&] {
        while (add_cut() && size + owner_.batches_.size <= most && !source_may_wait) {
        }
      });
      bytes += size * std::int64_t{sizeof(Row)};
    }

    void work() override {
      owner_.stage_.run(activity_, [this] {
        for (Cut& cut : std::span(cuts_).first(count_)) make(cut);
      });
    }

    /// The one that begins at the next row, if any does.
    Cut* next_cut() {
      while (next_ < count_ && cuts_[next_].begin < delivered) ++next_;
      return next_ < count_ && cuts_[next_].begin == delivered ? &cuts_[next_] : nullptr;
    }

    bool is_before_error_or_end() const {
      return is_used_up() ? is_last : rows[delivered].has_failed();
    }

   private:
    /// Returns false at an error or the end.
    bool add_cut() {
      const std::int64_t batch_size = owner_.batches_.size;
      const std::int64_t wanted =
          batch_size - (owner_.rows_read_ - owner_.rows_dropped_) % batch_size;
      const auto begin = static_cast<std::size_t>(size);
      const std::int64_t added = owner_.input_.add(*this, wanted);
      owner_.rows_read_ += added;
      if (added == batch_size) {
        if (count_ == cuts_.size()) cuts_.emplace_back();
        cuts_[count_++].begin = begin;
        has_work = true;
      }
      return added == wanted;
    }

    void make(Cut& cut) {
      cut.error = nullptr;
      try {
        cut.is_made =
            maker_->make(std::span(rows).subspan(cut.begin, owner_.batches_.size), cut.batch);
        bytes += Internals::bytes(cut.batch);
      } catch (...) {
        cut.error = std::current_exception();
      }
    }

    ParallelBatches& owner_;
    std::unique_ptr<BatchMaker> maker_;
    Activity activity_;
    std::vector<Cut> cuts_;  // Only the first count_ are in use.
    std::size_t count_ = 0;
    std::size_t next_ = 0;
  };

  bool take_made_batch(Cuts& job, Element& out) {
    Cuts::Cut* cut = job.next_cut();
    if (cut && cut->error) std::rethrow_exception(cut->error);
    if (cut == nullptr || !cut->is_made) return false;
    swap(out, cut->batch);
    job.delivered += batches_.size;
    input_.pass(job, batches_.size);
    if (job.is_used_up() && !job.is_last) stage_.finish_job();
    count_batch(out, batches_.size);
    return true;
  }

  void gather(Cuts& job) {
    const std::size_t most = std::min<std::size_t>(batches_.size - gathered_, job.size);
    if (rows_.size() < gathered_ + most) rows_.resize(gathered_ + most);
    try {
      const std::size_t count = job.deliver(std::span(rows_).subspan(gathered_, most));
      gathered_ += static_cast<std::int64_t>(count);
      input_.pass(job, count);
    } catch (const DataError& error) {
      handle(error);
    }
  }

  void finish(Cuts& job) {
    input_.pass_end(job);
    stage_.finish_job();
  }

  BatchMaker& own_maker() {
    if (!own_maker_) own_maker_ = make_maker_();
    return *own_maker_;
  }

  bool make_gathered(Element& out) {
    if (!own_maker().make(std::span(rows_).first(gathered_), out)) return false;
    count_batch(out, std::exchange(gathered_, 0));
    checked_ = 0;
    return true;
  }

  /// Making it shows that its rows are good, far sooner than checking each would.
  bool make_short_last_batch(Cuts& job, Element& out) {
    const bool is_due =
        job.is_last && !job.failure && job.is_used_up() && gathered_ > 0 && checked_ == 0;
    if (!is_due || batches_.drop_remainder || !make_gathered(out)) return false;
    finish(job);
    return true;
  }

  /// The first among those gathered. False if there is none.
  bool drop_a_bad_row() {
    try {
      for (; checked_ < gathered_; ++checked_) {
        own_maker().check(rows_[checked_]);
        ignoring_.saw_row();
      }
      return false;
    } catch (const DataError& error) {
      const auto bad = rows_.begin() + checked_;
      std::rotate(bad, bad + 1, rows_.begin() + gathered_--);
      ++rows_dropped_;
      handle(error);
      return true;
    }
  }

  void handle(const DataError& error) {
    if (!meters_.empty()) ++scopes_.back().stage->errors;
    ignoring_.handle(error, input_.is_endless());
  }

  void count_batch(const Element& batch, std::int64_t rows) {
    ignoring_.saw_row();
    for (Meter& meter : meters_) meter.count_batch(batch, rows);
  }

  const std::vector<Scope> scopes_;
  const MakesBatches& batches_;
  const MakeBatchMaker make_maker_;
  FusedIgnoring ignoring_;
  ParallelStage stage_;
  StagedInput input_;
  std::int64_t rows_read_ = 0;  // The producers'.
  std::atomic<std::int64_t> rows_dropped_ = 0;

  // The consumer's.
  std::deque<Meter> meters_;
  std::unique_ptr<BatchMaker> own_maker_;
  std::vector<Row> rows_;
  std::int64_t gathered_ = 0;
  bool has_bad_rows_ = false;
  std::int64_t checked_ = 0;  // Of those, the first so many are known to be good.
};

}  // namespace

std::unique_ptr<Iterator> open_parallel_batches(std::vector<Scope> scopes,
                                                MakeBatchMaker make_maker, CursorReader& from,
                                                std::int64_t max_bytes) {
  if (!FusedIgnoring::can_resume(scopes, from))
    return scopes.front().node->open(scopes.front(), from);
  return std::make_unique<ParallelBatches>(std::move(scopes), std::move(make_maker), from,
                                           max_bytes);
}

}  // namespace headrace
