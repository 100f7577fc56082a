#pragma once

// How a batch lies on the device. Every activation is a matrix with one row for each real frame,
// line after line. There is no padding, so matrix products spend nothing on it and no kernel can
// read it.

namespace headrace::gpu {

struct Line {
  int first_row = 0;
  int frames = 0;
  int first_letter = 0;
  int letters = 0;
};

/// One place in a label. Places of the same class are chained, so that one thread can sum a class's
/// gradient in a fixed order, without atomics.
struct Letter {
  int symbol = 0;
  int next_of_class = -1;  ///< A later place in this label, or -1.
  bool first_of_class = true;
};

struct Lines {
  const Line* table = nullptr;      ///< On the device.
  const Letter* letters = nullptr;  ///< On the device.
  int count = 0;
  int rows = 0;
  int most_frames = 0;
  int most_letters = 0;
};

}  // namespace headrace::gpu
