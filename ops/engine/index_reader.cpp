#include "ops/engine/index_reader.hpp"

#include <algorithm>
#include <numeric>

#include "ops/engine/cursors.hpp"

namespace headrace {

constexpr std::int64_t largest_fetch = std::int64_t{4} << 20;

class IndexReader::Reads final : public RowJob {
 public:
  explicit Reads(IndexReader& owner)
      : owner_(owner), activity_(owner.stage_.producers_scope().run->monitor) {}

  void fill(std::int64_t most) override {
    const std::int64_t left = owner_.rows_->count() - owner_.next_to_read_;
    size = std::min({most, left, owner_.most_rows_in_a_job()});
    is_last = size == left;
    has_work = size > 0;
    delivered = 0;
    indices_.resize(size);
    std::iota(indices_.begin(), indices_.end(), owner_.next_to_read_);
    owner_.next_to_read_ += size;
  }

  void work() override {
    if (std::ssize(rows) < size) rows.resize(size);
    const std::span<Row> ours = std::span(rows).first(size);
    owner_.stage_.run(activity_, [&] { owner_.rows_->read(indices_, ours); });
    for (const Row& row : ours) bytes += row.size() + std::int64_t{sizeof row};
    owner_.rows_seen_ += size;
    owner_.bytes_seen_ += bytes;
  }

 private:
  IndexReader& owner_;
  Activity activity_;
  std::vector<std::int64_t> indices_;
};

IndexReader::IndexReader(std::unique_ptr<RandomAccess> rows, std::int64_t first, const Scope& scope)
    : rows_(std::move(rows)), next_index_(first), next_to_read_(first), stage_(scope) {
  if (first > rows_->count()) throw_position_misfit();
  scope.stage->most_threads = scope.run->executor.threads();
  // Large jobs have several reads for each file, and enough to keep slow storage busy.
  stage_.start({.make_job = [this] { return std::make_unique<Reads>(*this); },
                .max_threads = 0,
                .jobs_a_producer = 1,
                .job_items = 4096,
                .job_bytes = largest_fetch,
                .job_seconds = 5e-3,
                .is_fetching = true});
}

/// By the mean of all rows so far, since the last job may have had none of the rare large ones.
std::int64_t IndexReader::most_rows_in_a_job() const {
  const std::int64_t budget =
      std::min(largest_fetch, stage_.producers_scope().run->read_ahead_bytes / 4);
  return 1 + budget / (1 + bytes_seen_ / (1 + rows_seen_));
}

std::size_t IndexReader::read(std::span<Row> out) {
  while (auto* reads = stage_.current<Reads>()) {
    if (reads->is_used_up()) {
      stage_.finish_job();
      continue;
    }
    ++next_index_;  // Also for an error.
    const std::size_t count = reads->deliver(out);
    next_index_ += static_cast<std::int64_t>(count) - 1;
    if (reads->is_used_up()) stage_.finish_job();
    return count;
  }
  return 0;
}

}  // namespace headrace
