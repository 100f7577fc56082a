#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace headrace {

/// What this process may use. In a container that is far less than the machine has.
struct Quota {
  int cpus = 1;
  std::optional<std::int64_t> memory_bytes{};
};

/// From the CPU affinity mask, and the limits of the process's control group and its ancestors,
/// version 2 or 1. Tests give another `root`, which holds proc/ and sys/.
Quota read_quota(const std::filesystem::path& root = "/");

}  // namespace headrace
