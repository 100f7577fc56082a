#include <doctest/doctest.h>

#include <headrace/gpu/runtime.hpp>

#include "gpu_example.hpp"  // The C++ in docs/gpu.md.
#include "tests/gpu/machine.hpp"

namespace {

std::vector<float> trained_on;

}  // namespace

void train(const float* x, std::int64_t rows, cudaStream_t stream) {
  for (const float value : hr::gpu::download(stream, x, rows)) trained_on.push_back(value);
}

TEST_CASE("The manual's example stages an epoch" * doctest::test_suite("staging")) {
  const std::vector<float> x{3, 1, 4, 1, 5};
  const hr::Dataset batches = hr::from_tensor_slices({{"x", hr::Tensor(x)}}).batch(2);
  headrace::testing::on_gpu([&] {
    const hr::gpu::Stream stream;
    const std::string position = run_epoch(batches, stream.get());
    CHECK(trained_on == x);
    hr::Element rest;
    CHECK_FALSE(batches.iterate({.resume = position}).next(rest));
  });
}
