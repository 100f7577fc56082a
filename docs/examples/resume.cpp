// Stops in the middle of an epoch, keeps the position in a file, and goes on from there.

#include <fstream>
#include <headrace/headrace.hpp>
#include <iostream>
#include <iterator>
#include <string>

namespace hr = headrace;

int main() {
  const hr::Dataset batches = hr::range(12).shuffle(12).batch(3).prefetch();

  std::cout << "Without a stop:\n";
  for (const hr::Element& batch : batches.iterate({.seed = 7})) std::cout << batch[0] << '\n';

  std::cout << "Before the stop:\n";
  hr::Pipeline run = batches.iterate({.seed = 7});
  hr::Element first;
  run.next(first);
  std::cout << first[0] << '\n';
  // This is just after the batch that was fetched, however far the pipeline has read ahead.
  std::ofstream("position", std::ios::binary) << run.save();

  std::cout << "After it:\n";
  std::ifstream file("position", std::ios::binary);
  const std::string position(std::istreambuf_iterator<char>(file), {});
  // The position holds the seed, and the number of threads may change.
  for (const hr::Element& batch : batches.iterate({.threads = 1, .resume = position}))
    std::cout << batch[0] << '\n';
}

// Output:
// Without a stop:
// int64[3] 11 9 5
// int64[3] 8 6 3
// int64[3] 0 1 4
// int64[3] 7 2 10
// Before the stop:
// int64[3] 11 9 5
// After it:
// int64[3] 8 6 3
// int64[3] 0 1 4
// int64[3] 7 2 10
