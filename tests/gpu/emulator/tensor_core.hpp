#pragma once

#include <array>
#include <cstdint>

#include "tests/gpu/emulator/simt.hpp"

namespace headrace::gpu::emulator {

/// IEEE 754 binary16, in the low 16 bits. Rounding is to the nearest, and ties go to even.
std::uint32_t to_half(float value);
float from_half(std::uint32_t bits);

/// One lane's registers.
struct Fragments {
  std::array<std::uint32_t, 4> a;
  std::array<std::uint32_t, 2> b;
  std::array<float, 4> c;
};

/// mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32, on each lane's Fragments.
void mma_m16n8k16(WarpOperands lanes);

/// See Machine::faulty_mma.
void make_mma_faulty(bool faulty);

}  // namespace headrace::gpu::emulator
