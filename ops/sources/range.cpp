#include <headrace/sources.hpp>

#include "lib/core/internals.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

/// Unsigned arithmetic wraps, so any range within int64 comes out right.
class Integers final : public RowSource {
 public:
  Integers(std::int64_t start, std::int64_t step) : start_(start), step_(step) {
    row_bytes = sizeof start;
  }

  void make(const Row& row, Element& out) const override {
    Internals::recycle(out, names_, row.origin());
    out[0].reset<std::int64_t>({})[0] = value_of(row);
  }

  bool gather(std::span<const Row> rows, Element& batch) const override {
    Internals::recycle(batch, names_, rows.front().origin());
    std::ranges::transform(rows, batch[0].reset<std::int64_t>({rows.size()}).begin(),
                           [this](const Row& row) { return value_of(row); });
    return true;
  }

  std::int64_t count_before(std::int64_t stop) const {
    const auto start = static_cast<std::int64_t>(start_);
    const bool rises = static_cast<std::int64_t>(step_) > 0;
    if (rises ? start >= stop : start <= stop) return 0;
    const std::uint64_t distance = rises ? stop - start_ : start_ - stop;
    const std::uint64_t count = (distance - 1) / (rises ? step_ : -step_) + 1;
    if (count > INT64_MAX) throw Error("range", "there are more values than an int64 can count.");
    return static_cast<std::int64_t>(count);
  }

 private:
  std::int64_t value_of(const Row& row) const {
    return static_cast<std::int64_t>(start_ + row.index() * step_);
  }

  std::uint64_t start_;
  std::uint64_t step_;
  Names names_ = make_names({"0"});
};

}  // namespace

Dataset range(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (step == 0) throw Error("range", "the step must not be 0.");
  const auto integers = std::make_shared<Integers>(start, step);
  return indexed_source({.name = "range",
                         .arguments = {{"start", start}, {"stop", stop}, option("step", step, 1)},
                         .schema = {{"0", DType::int64}},
                         .cardinality = integers->count_before(stop)},
                        integers);
}

}  // namespace headrace
