#include "ocr/training/replica.hpp"

#include <array>
#include <utility>

namespace headrace::ocr {

void Replica::train(const Batch& own, std::int64_t global_lines, Step step) {
  if (ranks_.count() == 1) {
    backend_.train(own, step);
    return;
  }
  step.part = {.first = ranks_.index(), .stride = ranks_.count(), .global_lines = global_lines};
  backend_.differentiate(own, step);
  backend_.edit_gradient([this](std::span<float> gradient) { ranks_.sum(gradient); });
  backend_.update(step);
  pool_totals();
}

Totals Replica::take_totals() {
  return ranks_.count() == 1 ? backend_.take_totals() : std::exchange(pooled_, {});
}

// At every step, so that the chief can save a checkpoint whenever it likes.
void Replica::pool_totals() {
  const Totals own = backend_.take_totals();
  std::array sums{own.loss, static_cast<double>(own.lines),
                  static_cast<double>(own.infeasible_lines)};
  ranks_.sum(sums);
  pooled_.loss += sums[0];
  pooled_.lines += static_cast<std::int64_t>(sums[1]);
  pooled_.infeasible_lines += static_cast<std::int64_t>(sums[2]);
  pooled_.skipped_updates += own.skipped_updates;  // All have judged the same gradient.
}

}  // namespace headrace::ocr
