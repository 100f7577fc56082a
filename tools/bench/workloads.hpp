#pragma once

#include <headrace/headrace.hpp>
#include <map>
#include <string>

namespace headrace::bench {

/// Each workload's batches, given the folder that make_workloads.py wrote. They are written as a
/// user would write them, and match tfdata_peer.py.
const std::map<std::string, Dataset (*)(const std::string& folder)>& workloads();

struct Throughput {
  std::int64_t elements = 0;  ///< In one pass.
  double elements_per_second = 0;
  Stats stats{};  ///< Of the last pass.
};

/// The median of three whole passes, after one to warm up.
Throughput measure(const Dataset& batches, int threads);

}  // namespace headrace::bench
