// A misreading of the hardware that the emulator and a kernel share would pass every other test.
// These hold each primitive to answers that depend on neither, on hardware as on the emulator.

#include <doctest/doctest.h>

#include <cmath>
#include <tuple>
#include <vector>

#include "ocr/cuda/kernels/blas.hpp"
#include "tests/gpu/machine.hpp"
#include "tests/tools/ocr/cuda/primitives_probe.hpp"

namespace headrace::gpu {
namespace {

probe::Outputs probed(const probe::Inputs& inputs) {
  const Stream stream;
  DeviceArray<probe::Inputs> in(stream.get());
  DeviceArray<probe::Outputs> out(stream.get());
  probe::run(stream.get(), in.assign({&inputs, 1}), out.reserve(1));
  return download(stream.get(), out.data(), 1).front();
}

/// Small whole numbers without a pattern, whose products every precision holds exactly.
float whole_number(int index) { return static_cast<float>(index * index * 7 % 23 - 11); }

TEST_SUITE("primitives") {
  TEST_CASE("mma multiplies matrices") {
    probe::Inputs in{};
    int index = 0;
    for (int row = 0; row < 16; ++row) {
      for (float& value : in.a[row]) value = whole_number(++index);
      for (float& value : in.b[row]) value = whole_number(++index);
      for (float& value : in.c[row]) value = whole_number(++index);
    }
    auto expected = in.c;
    for (int row = 0; row < 16; ++row) {
      for (int column = 0; column < 8; ++column) {
        for (int k = 0; k < 16; ++k) expected[row][column] += in.a[row][k] * in.b[k][column];
      }
    }
    testing::on_gpu_in_any_order([&] { CHECK(probed(in).product == expected); });
  }

  TEST_CASE("mma keeps subnormal factors") {
    probe::Inputs in{};
    in.a[9][3] = 2;
    in.b[3][5] = 0x1p-24F;
    testing::on_gpu([&] { CHECK(probed(in).product[9][5] == 0x1p-23F); });
  }

  TEST_CASE("Conversion to float16 rounds as IEEE 754 says") {
    const std::vector<std::tuple<float, std::uint32_t, float>> cases{
        {0, 0x0000, 0},
        {-2, 0xc000, -2},
        {0.1F, 0x2e66, 0x1.998p-4F},
        {0x1.002p0F, 0x3c00, 1},  // Ties go to even, down and up.
        {0x1.006p0F, 0x3c02, 0x1.008p0F},
        {0x1.fffp0F, 0x4000, 2},
        {0x1p-24F, 0x0001, 0x1p-24F},
        {0x1p-25F, 0x0000, 0},
        {65'519, 0x7bff, 65'504},
        {65'520, 0x7c00, INFINITY},
        {-1e30F, 0xfc00, -INFINITY}};
    probe::Inputs in{};
    for (std::size_t i = 0; i < cases.size(); ++i) in.pairs[i] = {std::get<0>(cases[i]), 1};
    testing::on_gpu([&] {
      const probe::Outputs out = probed(in);
      for (std::size_t i = 0; i < cases.size(); ++i) {
        const auto [given, bits, rounded] = cases[i];
        CHECK(out.halves[i] == (0x3c00'0000U | bits));
        CHECK(out.pairs[i] == std::array{rounded, 1.0F});
      }
    });
  }

  TEST_CASE("Shuffles, shared memory and the fast functions give their values") {
    probe::Inputs in{};
    for (int i = 0; i < probe::threads; ++i) in.values[i] = static_cast<float>(i + 1) / 7;
    testing::on_gpu_in_any_order([&] {
      const probe::Outputs out = probed(in);
      for (int i = 0; i < probe::threads; ++i) {
        const double value = in.values[i];
        CHECK(out.exchanged[i] == in.values[i ^ 21] / 3.0);
        CHECK(out.mirrored[i] == in.values[probe::threads - 1 - i]);
        CHECK(std::abs(out.exp[i] / std::exp(-value) - 1) < 2e-6);
        CHECK(std::abs(out.log[i] - std::log(value)) < 1e-6);
        CHECK(std::abs(out.reciprocal[i] * value - 1) < 1e-6);
      }
    });
  }

  TEST_CASE("Products are row-major, with any strides and transposes, alone and in a graph") {
    constexpr int stride = 7;
    constexpr int rows = 3;
    constexpr int columns = 5;
    constexpr int depth = 4;
    std::vector<float> values(100);
    for (int i = 0; i < 100; ++i) values[i] = whole_number(i);
    const auto check = [&](bool flip_left, bool flip_right, int count) {
      const auto at = [&](bool flip, int matrix, int height, int width, int row, int column) {
        return values[flip ? (matrix * width + column) * stride + row
                           : (matrix * height + row) * stride + column];
      };
      std::vector<float> expected = values;
      for (int cell = 0; cell < count * rows * columns; ++cell) {
        const int row = cell / columns;
        float& sum = expected[row * stride + cell % columns] *= 3;
        for (int k = 0; k < depth; ++k) {
          sum += 2 * at(flip_left, row / rows, rows, depth, row % rows, k) *
                 at(flip_right, row / rows, depth, columns, k, cell % columns);
        }
      }
      const Stream stream;
      const Blas blas(stream.get(), Blas::Mode::tf32);
      DeviceArray<float> factors(stream.get());
      DeviceArray<float> result(stream.get());
      const Product product{rows,
                            columns,
                            depth,
                            {factors.assign(values), stride, flip_left},
                            {factors.data(), stride, flip_right},
                            result.assign(values),
                            stride,
                            2,
                            3};
      if (count == 1) blas.multiply(product);
      if (count > 1)
        Graph(stream.get(), [&] { blas.multiply_many(product, count); }).launch(stream.get());
      CHECK(download(stream.get(), result.data(), values.size()) == expected);
    };
    testing::on_gpu([&] {
      for (int form = 0; form < 8; ++form) check(form % 2 == 1, form / 2 % 2 == 1, 1 + form / 4);
    });
  }
}

}  // namespace
}  // namespace headrace::gpu
