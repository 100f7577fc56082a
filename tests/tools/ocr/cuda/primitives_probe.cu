#include "ocr/cuda/kernels/primitives.hpp"
#include "tests/tools/ocr/cuda/primitives_probe.hpp"

namespace headrace::gpu::probe {
namespace {

/// Loads and stores the fragments just as the comment on mma() lists them.
HEADRACE_DEVICE void multiply(const Inputs& in, Outputs& out) {
  const int g = thread_index() / 4;
  const int k = thread_index() % 4 * 2;
  const auto from_a = [&](int row, int at) {
    return to_halves({in.a[row][at], in.a[row][at + 1]});
  };
  const auto from_b = [&](int at) { return to_halves({in.b[at][g], in.b[at + 1][g]}); };
  std::array<float, 4> c{in.c[g][k], in.c[g][k + 1], in.c[g + 8][k], in.c[g + 8][k + 1]};
  mma(c, {from_a(g, k), from_a(g + 8, k), from_a(g, k + 8), from_a(g + 8, k + 8)},
      {from_b(k), from_b(k + 8)});
  for (int i = 0; i < 4; ++i) out.product[g + i / 2 * 8][k + i % 2] = c[i];
}

HEADRACE_KERNEL(threads) void probe_kernel(const Inputs* in, Outputs* out) {
  const int thread = thread_index();
  out->halves[thread] = to_halves(load_pair(in->pairs[thread].data()));
  store_pair(out->pairs[thread].data(), from_halves(out->halves[thread]));

  const float value = in->values[thread];
  out->exp[thread] = fast_exp(-value);
  out->log[thread] = fast_log(value);
  out->reciprocal[thread] = fast_reciprocal(value);
  out->exchanged[thread] = shuffle_xor(value / 3.0, 21);

  auto& mirror = shared<PerThread<float>>();
  mirror[thread] = value;
  sync_block();
  out->mirrored[thread] = mirror[threads - 1 - thread];

  if (thread < 32) multiply(*in, *out);
}

}  // namespace

void run(StreamHandle stream, const Inputs* inputs, Outputs* outputs) {
  launch(stream, {1, threads}, probe_kernel, inputs, outputs);
}

}  // namespace headrace::gpu::probe
