#include <map>
#include <mutex>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"
#include "ops/engine/parts_iterator.hpp"
#include "ops/engine/random_access.hpp"

namespace headrace {
namespace {

class UnbatchedRows final : public RandomAccess {
 public:
  UnbatchedRows(std::int64_t each, const Scope& scope)
      : each_(each), batches_(open_random_access(scope.node->input(), scope)) {}

  std::int64_t count() const override {
    return std::min(batches_->count(), largest_count / each_) * each_;
  }

  /// A batch at a time, since each may be far larger than the rows that are wanted of it.
  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    std::map<std::int64_t, std::vector<std::size_t>> wanted;
    for (std::size_t i = 0; i < indices.size(); ++i) wanted[indices[i] / each_].push_back(i);
    for (const auto& [number, positions] : wanted) {
      const std::shared_ptr<const Row> batch = fetch(number);
      for (const std::size_t i : positions) {
        write_rows(out.subspan(i, 1), [&](std::size_t /*first*/, Element& row) {
          slice_row(batch->view(row), indices[i] % each_, row);
        });
      }
    }
  }

 private:
  /// An element or an error. The last is kept, as it may be the only one.
  std::shared_ptr<const Row> fetch(std::int64_t number) const {
    if (const std::lock_guard lock(mutex_); last_ && last_number_ == number) return last_;
    auto batch = std::make_shared<Row>();
    batches_->read({&number, 1}, {batch.get(), 1});
    if (!batch->has_failed()) batch->element();
    const std::lock_guard lock(mutex_);
    last_number_ = number;
    return last_ = std::move(batch);
  }

  std::int64_t each_;
  std::unique_ptr<RandomAccess> batches_;
  mutable std::mutex mutex_;
  mutable std::int64_t last_number_ = 0;
  mutable std::shared_ptr<const Row> last_;
};

}  // namespace

Dataset Dataset::unbatch() const {
  const bool is_ragged = properties_of(*this).is_ragged;
  const Schema stacked =
      as_op("unbatch", [&] { return is_ragged ? as_if_stacked(schema()) : schema(); });
  const std::int64_t each = as_op("unbatch", [&] { return row_count(stacked); });
  const std::int64_t batches = cardinality();
  std::int64_t rows = unknown;
  if (each > 0 && batches <= INT64_MAX / each) rows = batches < 0 ? batches : batches * each;
  return Node::make({.name = "unbatch",
                     .inputs = {*this},
                     .schema = row_schema(stacked),
                     .cardinality = rows,
                     .traits = {.gives_batches = false, .holds_rows = true},
                     .open = opens<PartsIterator<BatchRows>>(BatchRows(is_ragged)),
                     .open_random_access =
                         each > 0 && !is_ragged ? opens_by_index<UnbatchedRows>(each) : nullptr});
}

}  // namespace headrace
