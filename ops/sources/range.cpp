#include <fmt/core.h>
#include <headrace/sources.hpp>

#include "lib/core/internals.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

/// Unsigned arithmetic wraps, so any range within int64 comes out right.
class Integers final : public RandomAccess {
 public:
  Integers(std::int64_t start, std::int64_t stop, std::int64_t step) : start_(start), step_(step) {
    if (step > 0 ? start >= stop : start <= stop) return;
    const std::uint64_t distance = step > 0 ? stop - start_ : start_ - stop;
    const std::uint64_t count = (distance - 1) / (step > 0 ? step_ : -step_) + 1;
    if (count > INT64_MAX) throw Error("range", "there are more values than an int64 can count.");
    count_ = static_cast<std::int64_t>(count);
  }

  std::int64_t count() const override { return count_; }

  void read(std::int64_t index, Element& out) const override {
    Internals::recycle(out, names_);
    out[0].reset<std::int64_t>({})[0] = static_cast<std::int64_t>(start_ + index * step_);
  }

 private:
  std::uint64_t start_;
  std::uint64_t step_;
  std::int64_t count_ = 0;
  Names names_ = make_names({"0"});
};

}  // namespace

Dataset range(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (step == 0) throw Error("range", "the step must not be 0.");
  return indexed_source({.name = "range",
                         .arguments = fmt::format("{}, {}{}", start, stop,
                                                  step == 1 ? "" : fmt::format(", {}", step)),
                         .schema = {{"0", DType::int64}}},
                        std::make_shared<Integers>(start, stop, step));
}

}  // namespace headrace
