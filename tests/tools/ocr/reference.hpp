#pragma once

// The recogniser's mathematics in float64, a line and a number at a time, for every back end to be
// held against.

#include <cstdint>
#include <span>
#include <vector>

#include "ocr/model/backend.hpp"

namespace headrace::ocr::reference {

struct Ctc {
  double loss = 0;                 ///< Infinite if the label does not fit.
  std::vector<double> gradient{};  ///< [frames][classes]; zero if the label does not fit.
};

/// `logits` is [frames][classes].
Ctc ctc(std::span<const double> logits, int classes, std::span<const std::int64_t> label);

struct Result {
  double loss = 0;               ///< As Totals::loss: the sum of the losses that are not infinite.
  std::vector<double> losses{};  ///< Each line's; infinite if its label does not fit.
  std::vector<double> logits{};  ///< As Backend::logits(), but with the dropout given.
  std::vector<double> gradient{};  ///< As Backend::gradient().
};

/// For a batch without labels, only the logits are computed.
Result evaluate(const Architecture& architecture, std::span<const float> weights,
                const Batch& batch, float dropout = 0, std::uint64_t dropout_key = 0);

/// Clips the gradient and makes one update, as Backend::train() does.
void update(State& state, std::span<const double> gradient, const Step& step);

}  // namespace headrace::ocr::reference
