#pragma once

#include <headrace/headrace.hpp>
#include <map>
#include <string>

namespace headrace::bench {

/// A pipeline as a user would write it, on the folder that make_workloads.py wrote.
using Workload = Dataset (*)(const std::string& folder);

const std::map<std::string, Workload>& workloads();

}  // namespace headrace::bench
