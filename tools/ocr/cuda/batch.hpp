#pragma once

#include <vector>

#include "ocr/cuda/kernels/lines.hpp"
#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// A batch's lengths and labels as the kernels want them, still on the host.
struct LineTable {
  /// With `labelled`, a line whose label cannot fit is left with no frames and no letters, so it
  /// adds nothing and the others keep their places. Throws if the batch is not sound.
  LineTable(const Batch& batch, const Architecture& architecture, bool labelled);

  std::vector<gpu::Line> lines;
  std::vector<gpu::Letter> letters;
  gpu::Lines sizes;  ///< Without its two device pointers.
  int infeasible_lines = 0;
};

}  // namespace headrace::ocr
