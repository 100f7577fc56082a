#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ops/engine/row.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// The rows of one pass over a dataset, by index. Several threads may call it at once.
class RandomAccess {
 public:
  virtual ~RandomAccess() = default;

  virtual std::int64_t count() const = 0;

  /// Writes a row for each index. They are asked for together, so that their reads can be sorted
  /// and overlapped. A row that cannot be had keeps its index, and is written as its error.
  virtual void read(std::span<const std::int64_t> indices, std::span<Row> out) const = 0;
};

/// Throws Error, for `op`, if the dataset has none.
void check_has_random_access(const Dataset& dataset, std::string_view op);

std::unique_ptr<RandomAccess> open_random_access(const Dataset& input, const Scope& consumer,
                                                 std::optional<std::int64_t> branch = {});

/// How many of its dataset's rows an error stands for. It may be an estimate.
std::int64_t rows_lost_by(const DataError& error);

/// How many rows an op that counts them should count for an error from its input. Where rows have
/// fixed indices, a bad one keeps its own, or else a take() that is read in order would overlap a
/// skip() that is read by index. Throws Error if the run began when bad rows did not count.
std::int64_t places_taken_by(const DataError& error, const Scope& op);

/// For an op that chooses among its input's rows: its row i is the input's `index_of(i)`.
template <class IndexOf>
class Reindexed final : public RandomAccess {
 public:
  Reindexed(std::unique_ptr<RandomAccess> input, std::int64_t count, IndexOf index_of)
      : input_(std::move(input)), count_(count), index_of_(std::move(index_of)) {}

  std::int64_t count() const override { return count_; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    std::vector<std::int64_t> theirs(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) theirs[i] = index_of_(indices[i]);
    input_->read(theirs, out);
  }

 private:
  std::unique_ptr<RandomAccess> input_;
  std::int64_t count_;
  IndexOf index_of_;
};

/// The same for an op with one input, whose count follows from that input's.
template <class CountOf, class IndexOf>
OpenRandomAccess reindexes(CountOf count_of, IndexOf index_of) {
  return [count_of, index_of](const Scope& scope) {
    auto input = open_random_access(scope.node->input(), scope);
    const std::int64_t count = count_of(input->count());
    return std::make_unique<Reindexed<IndexOf>>(std::move(input), count, index_of);
  };
}

/// Calls `change` with the position of each row that has not failed, and makes what that throws the
/// row's error.
void change_good_rows(std::span<Row> rows, const std::function<void(std::size_t position)>& change);

/// The same for rows that are written anew, as elements.
void write_rows(std::span<Row> rows,
                const std::function<void(std::size_t position, Element& out)>& write);

/// For an op whose rows lie in several parts.
struct IndexInPart {
  std::int64_t part = 0;
  std::int64_t index = 0;
};

void read_from_parts(std::span<const std::int64_t> indices, std::span<Row> out,
                     const std::function<IndexInPart(std::int64_t index)>& locate,
                     const std::function<std::shared_ptr<const RandomAccess>(std::int64_t)>& part);

}  // namespace headrace
