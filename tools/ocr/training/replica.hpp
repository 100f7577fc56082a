#pragma once

#include <cstdint>

#include "ocr/model/backend.hpp"
#include "ocr/training/ranks.hpp"

namespace headrace::ocr {

/// One rank's copy of a model that all the ranks train. If their back ends start from the same
/// state, each step leaves them all where one back end would be after the whole batch, within
/// rounding. A lone rank leaves everything to its back end, and so never waits for a device.
class Replica {
 public:
  /// Both must outlive it.
  Replica(Backend& backend, Ranks& ranks) : backend_(backend), ranks_(ranks) {}

  /// Collective. Of a global batch of `global_lines`, `own` holds line index(), and every count()th
  /// after it. That may be none.
  void train(const Batch& own, std::int64_t global_lines, Step step);

  /// As Backend::take_totals(), for the lines of all the ranks. It is not collective.
  Totals take_totals();

 private:
  void pool_totals();

  Backend& backend_;
  Ranks& ranks_;
  Totals pooled_;
};

}  // namespace headrace::ocr
