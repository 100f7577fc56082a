#include "tests/gpu/emulator/tensor_core.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace headrace::gpu::emulator {
namespace {

constexpr std::uint32_t half_sign = 0x8000;
constexpr std::uint32_t half_infinity = 0x7c00;

bool mma_is_faulty = false;

const std::vector<float>& half_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all(std::size_t{2} * half_sign, NAN);
    for (std::uint32_t bits = 0; bits <= half_infinity; ++bits) {
      const auto exponent = static_cast<int>(bits / 1024);
      const auto digits = static_cast<float>(bits % 1024 + (exponent > 0 ? 1024 : 0));
      all[bits] = bits == half_infinity ? INFINITY : std::ldexp(digits, std::max(exponent, 1) - 25);
      all[bits | half_sign] = -all[bits];
    }
    return all;
  }();
  return values;
}

/// Element i of a fragment, counting from the low half of its first register.
template <std::size_t Registers>
std::uint32_t element(const std::array<std::uint32_t, Registers>& fragment, int i) {
  return fragment[i / 2] >> (i % 2 * 16) & 0xffffU;
}

struct Factors {
  std::array<std::array<float, 16>, 16> a;
  std::array<std::array<float, 8>, 16> b;
};

// The places of the elements, here and for C, are those of the PTX ISA's fragment layouts for
// mma.m16n8k16, where `group` is groupID and `member` is threadID_in_group.
Factors gather_factors(WarpOperands lanes) {
  const float* values = half_values().data();
  Factors factors;
  for (int lane = 0; lane < 32; ++lane) {
    const auto& own = *static_cast<Fragments*>(lanes[lane]);
    const int group = lane / 4;
    const int member = lane % 4;
    for (int i = 0; i < 8; ++i) {
      const int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
      factors.a[row][member * 2 + i % 2 + (i < 4 ? 0 : 8)] = values[element(own.a, i)];
    }
    for (int i = 0; i < 4; ++i) {
      factors.b[member * 2 + i % 2 + (i < 2 ? 0 : 8)][group] = values[element(own.b, i)];
    }
  }
  return factors;
}

}  // namespace

std::uint32_t to_half(float value) {
  if (std::isnan(value)) return 0x7fff;
  const std::uint32_t sign = std::signbit(value) ? half_sign : 0;
  const float size = std::min(std::abs(value), 65'536.0F);
  const int exponent = std::max(std::ilogb(size), -14);
  // A carry out of the digits raises the exponent, up to infinity.
  const auto digits = static_cast<std::uint32_t>(std::rint(std::ldexp(size, 10 - exponent)));
  return sign | ((exponent + 14) * 1024 + digits);
}

float from_half(std::uint32_t bits) { return half_values()[bits]; }

void mma_m16n8k16(WarpOperands lanes) {
  auto [a, b] = gather_factors(lanes);
  if (mma_is_faulty) std::swap(a[1], a[8]);

  std::array<std::array<float, 8>, 16> product{};
  for (int k = 0; k < 16; ++k) {
    for (int row = 0; row < 16; ++row) {
      for (int column = 0; column < 8; ++column) product[row][column] += a[row][k] * b[k][column];
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    auto& own = *static_cast<Fragments*>(lanes[lane]);
    for (int i = 0; i < 4; ++i) {
      own.c[i] += product[lane / 4 + (i < 2 ? 0 : 8)][lane % 4 * 2 + i % 2];
    }
  }
}

void make_mma_faulty(bool faulty) { mma_is_faulty = faulty; }

}  // namespace headrace::gpu::emulator
