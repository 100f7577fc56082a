#pragma once

// Kernels that move or mask the rows of a batch. Like all kernels here, they take device pointers,
// and only queue their work.

#include <cstdint>

#include "ocr/cuda/kernels/launch.hpp"
#include "ocr/cuda/kernels/lines.hpp"

namespace headrace::gpu {

/// Copies the real frames of `padded`, which is [lines][padded_frames][width], to `rows`.
void remove_padding(StreamHandle stream, const Lines& lines, const float* padded, int padded_frames,
                    int width, float* rows);

struct Dropout {
  float share = 0;
  std::uint64_t step_key = 0;
  int layer = 0;
  int first_line = 0;  ///< Line j is line first_line + j * line_stride of the global batch.
  int line_stride = 1;
};

/// Masks and scales [rows][width] as dropout.hpp says. `to` may be `from`.
void drop_out(StreamHandle stream, const Lines& lines, const Dropout& dropout, const float* from,
              int width, float* to);

/// Builds the rows [x, h, 1]. A cell's input weights, recurrent weights and bias lie one
/// after the other, so a single product with these rows gives the gradient of all three.
struct Join {
  const float* inputs = nullptr;  ///< [rows][width]
  int input_stride = 0;
  int width = 0;
  const float* outputs = nullptr;  ///< [rows][2][hidden]
  int hidden = 0;                  ///< 0 for a layer that does not recur.
  int direction = 0;
  int lag = 1;  ///< How many steps before its row h is from: 1, or 0 for a depth cell.

  constexpr int columns() const { return width + hidden + 1; }

  /// cuBLAS is fastest on rows that are aligned to 16 bytes.
  constexpr int stride() const { return groups_of(4, columns()) * 4; }
};

void join_rows(StreamHandle stream, const Lines& lines, const Join& join, float* joined);

}  // namespace headrace::gpu
