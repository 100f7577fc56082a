// A user's program, compiled so that it may fuse and reorder all arithmetic.

#include <bit>
#include <cstdio>
#include <headrace/random.hpp>

int main() {
  headrace::Random random(11);
  std::uint64_t digest = 0;
  for (int draw = 0; draw < 1000; ++draw) {
    digest = digest * 31 + std::bit_cast<std::uint32_t>(random.uniform(-0.7F, 1.9F));
  }
  // As release 0.1.0 drew them, with default flags on x86-64.
  if (digest == 10800701223805124073U) return 0;
  std::puts("The draws of uniform(low, high) have changed.");
  return 1;
}
