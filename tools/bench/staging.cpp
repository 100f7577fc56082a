// How fast gpu::Stage delivers batches, and how much of that time it hides behind a consumer's
// work. Prints one line of JSON.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <functional>
#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <headrace/headrace.hpp>

namespace headrace::bench {
namespace {

constexpr int batch_count = 40;
constexpr std::int64_t batch_rows = 64;
constexpr std::size_t batch_bytes = batch_rows * 3 * 224 * 224;

/// The least of three runs, since the first also makes the buffers.
double seconds_for(gpu::StreamHandle stream, const std::function<void()>& step) {
  using Clock = std::chrono::steady_clock;
  auto least = Clock::duration::max();
  for (int run = 0; run < 3; ++run) {
    const Clock::time_point start = Clock::now();
    for (int batch = 0; batch < batch_count; ++batch) step();
    gpu::finish(stream);
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

void time_staging() {
  const gpu::Stream own_stream;
  const gpu::StreamHandle stream = own_stream.get();
  const gpu::PinnedMemory pinned(batch_bytes);
  gpu::DeviceArray<std::byte> scratch(stream);
  scratch.reserve(batch_bytes);
  const double copying = seconds_for(
      stream, [&] { gpu::copy_to_device(stream, scratch.data(), pinned.data(), batch_bytes); });

  const Tensor images(DType::uint8, {batch_rows, 3, 224, 224});
  gpu::Stage stage(from_tensors({{"image", images}}).repeat().prefetch().iterate(),
                   {.stream = stream});
  const double staging = seconds_for(stream, [&] { stage.next(); });

  // The consumer's work is to clear memory, for about as long as staging takes.
  const auto clear = [&] { gpu::fill_with_zeros(stream, scratch.data(), batch_bytes); };
  const long clears = std::max(std::lround(staging / seconds_for(stream, clear)), 1L);
  const gpu::Graph work(stream, [&] {
    for (long i = 0; i < clears; ++i) clear();
  });
  const double working = seconds_for(stream, [&] { work.launch(stream); });
  const double both = seconds_for(stream, [&] {
    stage.next();
    work.launch(stream);
  });

  constexpr double gigabytes = batch_count * batch_bytes / 1e9;
  fmt::print(R"({{"gb_per_s": {:.2f}, "bare_copy_gb_per_s": {:.2f}, "overlap": {:.3f}}})"
             "\n",
             gigabytes / staging, gigabytes / copying,
             (staging + working - both) / std::min(staging, working));
}

}  // namespace
}  // namespace headrace::bench

int main() {
  try {
    headrace::bench::time_staging();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
