// Shuffles arrays in memory into batches, in a new order each epoch.

#include <cstdint>
#include <headrace/headrace.hpp>
#include <iostream>
#include <vector>

namespace hr = headrace;

int main() {
  const std::vector<float> points{0, 1, 10, 11, 20, 21, 30, 31, 40, 41, 50, 51};
  const std::vector<std::int64_t> labels{0, 1, 2, 3, 4, 5};
  const auto halve = [](hr::Element& row) {
    for (float& value : row["point"].values<float>()) value /= 2;
  };

  const hr::Dataset batches =
      hr::from_tensor_slices({{"point", hr::Tensor(points, {6, 2})}, {"label", hr::Tensor(labels)}})
          .shuffle(6)
          .map(halve)
          .batch(3)
          .repeat(2);

  // The seed alone decides the order, on any number of threads.
  for (const hr::Element& batch : batches.iterate({.seed = 7})) std::cout << batch << '\n';
}

// Output:
// point: float32[3, 2] 0 0.5 20 20.5 15 15.5
// label: int64[3] 0 4 3
// point: float32[3, 2] 5 5.5 25 25.5 10 10.5
// label: int64[3] 1 5 2
// point: float32[3, 2] 5 5.5 25 25.5 10 10.5
// label: int64[3] 1 5 2
// point: float32[3, 2] 20 20.5 0 0.5 15 15.5
// label: int64[3] 4 0 3
