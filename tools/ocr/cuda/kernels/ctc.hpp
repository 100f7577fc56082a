#pragma once

#include <cstddef>
#include <headrace/gpu/runtime.hpp>

#include "ocr/cuda/kernels/lines.hpp"

namespace headrace::gpu {

/// A block has a thread for each letter of a label, and one more.
constexpr int longest_label = 1023;

/// The CTC loss of a batch and its gradient. The blank is the last class. Each label must fit its
/// line's frames.
struct Ctc {
  Lines lines{};
  int classes = 0;
  float* scores = nullptr;    ///< [rows][classes]; left as log probabilities.
  double* paths = nullptr;    ///< Scratch space of ctc_scratch_size() values.
  double* losses = nullptr;   ///< [lines]
  float* gradient = nullptr;  ///< [rows][classes], of the summed loss by the scores.
};

std::size_t ctc_scratch_size(const Lines& lines);
void ctc_loss(StreamHandle stream, const Ctc& job);

/// Writes each line's classes to `symbols`, from the line's first row on. Its other rows get -1.
void decode_greedily(StreamHandle stream, const Lines& lines, const float* scores, int classes,
                     int* symbols);

}  // namespace headrace::gpu
