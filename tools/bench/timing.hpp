#pragma once

#include <cstdint>
#include <headrace/headrace.hpp>
#include <optional>
#include <string>

#include "bench/workloads.hpp"

namespace headrace::bench {

struct Timing {
  std::int64_t elements = 0;       ///< In one pass.
  double elements_per_second = 0;  ///< The median of the passes.
  double elements_per_cpu_second = 0;

  /// From nothing, so with finding the files and starting threads.
  double first_batch_seconds = 0;

  /// Of all the process's CPU time in those passes, what was not work that any number of threads
  /// can do at once. So it includes handing work over, and the consumer.
  double serial_share = 0;

  /// For each element of the last pass, all that the process asked the system to read.
  double bytes_read_each = 0;

  std::optional<double>
      fill{};  ///< Of packed rows in the last pass, the share that is not padding.

  Stats stats{};  ///< Of the last pass.
};

/// Three passes after one to warm up, or just one from whatever state the caches are in.
Timing time_passes(Workload workload, const std::string& folder, int threads, bool once);

/// From nothing but a position saved after so many elements, to the next batch.
double time_resuming(Workload workload, const std::string& folder, int threads, std::int64_t after);

}  // namespace headrace::bench
