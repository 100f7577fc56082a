#pragma once

#include <cstdint>
#include <filesystem>
#include <headrace/threads.hpp>  // IWYU pragma: export
#include <optional>

namespace headrace {

/// What a container, or another control group, allows. That is often far less than the machine has.
struct Quota {
  std::optional<std::int64_t> cpus{};
  std::optional<std::int64_t> memory_bytes{};
};

/// From the limits of the process's control group and its ancestors, version 2 or 1. Tests give
/// another `root`, which holds proc/ and sys/.
Quota read_quota(const std::filesystem::path& root = "/");

/// The facts from which default_threads() comes.
struct Cores {
  std::int64_t own = 1;     ///< In this process's affinity mask.
  std::int64_t shared = 1;  ///< That the ranks on this host have together, within any quota.
  std::int64_t ranks = 1;

  int threads() const;
};

}  // namespace headrace
