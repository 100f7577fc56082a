#include "bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <vector>

namespace headrace::bench {
namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double bytes_read() {
  std::string label;
  double bytes = 0;
  std::ifstream("/proc/self/io") >> label >> bytes;
  return bytes;
}

/// The elements of a packed batch are its documents, and those of any other its rows.
struct Tally {
  void add(const Element& batch) {
    if (!batch.contains("tokens_segment_ids")) {
      elements += batch[0].shape()[0];
      return;
    }
    const Tensor& ids = batch["tokens_segment_ids"];
    const std::int64_t length = ids.shape()[1];
    for (auto rest = ids.values<std::int32_t>(); !rest.empty(); rest = rest.subspan(length)) {
      const auto end = std::ranges::partition_point(rest.first(length), std::identity());
      elements += end[-1];
      tokens += end - rest.begin();
      slots += length;
    }
  }

  std::int64_t elements = 0;
  std::int64_t tokens = 0;
  std::int64_t slots = 0;
};

double time_first_batch(Workload workload, const std::string& folder,
                        const IterateOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Pipeline run = workload(folder).iterate(options);
  if (run.begin() == run.end()) throw Error("the workload has no batches.");
  return seconds_since(start);
}

}  // namespace

Timing time_passes(Workload workload, const std::string& folder, int threads, bool once) {
  Timing result{.first_batch_seconds = time_first_batch(workload, folder, {.threads = threads})};
  const Dataset batches = workload(folder);
  if (!once) {
    for (const Element& batch : batches.iterate({.threads = threads})) Tally().add(batch);
  }
  std::vector<double> rates(once ? 1 : 3);
  const std::clock_t cpu_start = std::clock();
  double parallel_seconds = 0;
  for (double& rate : rates) {
    const double read_before = bytes_read();
    const auto start = std::chrono::steady_clock::now();
    Pipeline run = batches.iterate({.threads = threads});
    Tally tally;
    for (const Element& batch : run) tally.add(batch);
    result.elements = tally.elements;
    if (tally.slots > 0) {
      result.fill = static_cast<double>(tally.tokens) / static_cast<double>(tally.slots);
    }
    rate = static_cast<double>(result.elements) / seconds_since(start);
    result.bytes_read_each = (bytes_read() - read_before) / static_cast<double>(result.elements);
    result.stats = run.stats();
    parallel_seconds += result.stats.parallel_seconds;
  }
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  result.serial_share = 1 - parallel_seconds / cpu_seconds;
  result.elements_per_cpu_second =
      static_cast<double>(result.elements * std::ssize(rates)) / cpu_seconds;
  std::ranges::sort(rates);
  result.elements_per_second = rates[rates.size() / 2];
  return result;
}

double time_resuming(Workload workload, const std::string& folder, int threads,
                     std::int64_t after) {
  std::string position;
  {
    Pipeline run = workload(folder).iterate({.threads = threads});
    Tally tally;
    for (Element batch; tally.elements < after && run.next(batch);) tally.add(batch);
    position = run.save();
  }
  return time_first_batch(workload, folder, {.threads = threads, .resume = position});
}

}  // namespace headrace::bench
