#pragma once

// A GPU made of fibers. The headers in include/ stand in for CUDA's, so the kernels, the runtime
// layer and all above them run unchanged. It grants only what NVIDIA's documentation promises:
// queued work runs late, warps run far apart, fresh memory holds NaN, and touching device memory
// from the host, past an allocation's end or after its release is a crash.

#include <cstddef>
#include <cstdint>
#include <headrace/gpu/runtime.hpp>
#include <vector>

namespace headrace::gpu::emulator {

/// Each is an extreme or a mix of what hardware may do. Sound code gives the same bits on all.
enum class Schedule {
  late,      ///< Only work that the host waits for runs. Blocks, warps and lanes go in order.
  early,     ///< Work runs as soon as it may. Blocks, warps and lanes go in reverse.
  shuffled,  ///< Streams advance, and warps take turns, at random.
};

struct Machine {
  Schedule schedule = Schedule::late;
  int driver_version = 13'000;  ///< 0 for no driver.
  std::vector<Card> cards{{.name = "Emulated GPU", .major = 9}};
  std::size_t memory = std::size_t{4} << 30U;
  bool has_memory_pools = true;
  bool faulty_mma = false;  ///< Whether mma mixes up two rows, as after a misread layout.
};

/// What has happened since the machine was plugged in.
struct Counts {
  std::int64_t stream_waits = 0;  ///< Times that the host waited for a whole stream.
  std::int64_t device_waits = 0;  ///< Calls that wait for the whole device.
  std::int64_t kernels_run = 0;
  std::int64_t bytes_to_device = 0;
  std::int64_t allocations = 0;
};

/// Runs what is left in all streams and replaces the machine. Returns how many allocations,
/// streams, events and graphs are still alive.
std::size_t plug_in(const Machine& machine);

Counts counts();

}  // namespace headrace::gpu::emulator
