#pragma once

// Runs each primitive of tools/ocr/cuda/kernels/primitives.hpp on its own, in one block.

#include <array>
#include <cstdint>
#include <headrace/gpu/runtime.hpp>

namespace headrace::gpu::probe {

constexpr int threads = 64;

template <class T>
using PerThread = std::array<T, threads>;

struct Inputs {
  alignas(8) PerThread<std::array<float, 2>> pairs;
  PerThread<float> values;  ///< Positive.
  std::array<std::array<float, 16>, 16> a;
  std::array<std::array<float, 8>, 16> b;
  std::array<std::array<float, 8>, 16> c;
};

struct Outputs {
  PerThread<std::uint32_t> halves;                   ///< Of the pairs.
  alignas(8) PerThread<std::array<float, 2>> pairs;  ///< Back from those.
  PerThread<float> exp;                              ///< Of minus the values.
  PerThread<float> log;
  PerThread<float> reciprocal;
  PerThread<float> mirrored;    ///< The values in reverse, by way of shared memory.
  PerThread<double> exchanged;  ///< A third of the value from the lane at xor 21.
  std::array<std::array<float, 8>, 16> product;  ///< a b + c
};

void run(StreamHandle stream, const Inputs* inputs, Outputs* outputs);

}  // namespace headrace::gpu::probe
