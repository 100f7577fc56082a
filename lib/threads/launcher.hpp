#pragma once

// What the environment tells of the job that this process is part of. docs/scaling.md lists the
// launchers and their variables.

#include <cstdint>
#include <optional>
#include <string_view>

namespace headrace {

constexpr std::int64_t largest_world = 1'000'000;

struct Launch {
  std::int64_t index = 0;
  std::int64_t world_size = 1;
};

/// Rank 0 of 1 outside any launcher. Throws Error if a variable is malformed, or if the variables
/// show that there are other ranks but not which one this is.
Launch find_launch();

/// The ranks on this host, this one included.
struct HostRanks {
  std::int64_t count = 1;

  /// If their launcher may have bound each to cores of its own: a variable that it set for them.
  std::optional<std::string_view> binder_variable{};
};

/// It passes over malformed variables, since only speed depends on the answer.
HostRanks find_host_ranks();

}  // namespace headrace
