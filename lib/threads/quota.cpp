#include "lib/threads/quota.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace headrace {
namespace {

/// Control groups write "max" or -1 for no limit, which both read as no number.
std::optional<std::int64_t> read_limit(const std::filesystem::path& path, int column = 0) {
  std::ifstream file(path);
  std::int64_t number = 0;
  for (int i = 0; i <= column; ++i) file >> number;
  return file && number > 0 ? std::optional(number) : std::nullopt;
}

void limit_cpus(Quota& quota, std::optional<std::int64_t> time,
                std::optional<std::int64_t> period) {
  if (!time || !period) return;
  quota.cpus = static_cast<int>(std::min<std::int64_t>(quota.cpus, (*time - 1) / *period + 1));
}

void limit_memory(Quota& quota, std::optional<std::int64_t> bytes) {
  if (bytes) quota.memory_bytes = std::min(*bytes, quota.memory_bytes.value_or(*bytes));
}

void apply_group(Quota& quota, const std::filesystem::path& group) {
  limit_cpus(quota, read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 1));
  limit_cpus(quota, read_limit(group / "cpu.cfs_quota_us"),
             read_limit(group / "cpu.cfs_period_us"));
  limit_memory(quota, read_limit(group / "memory.max"));
  limit_memory(quota, read_limit(group / "memory.limit_in_bytes"));
}

int cpus_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

Quota read_quota(const std::filesystem::path& root) {
  Quota quota{.cpus = cpus_in_affinity_mask()};
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    apply_group(quota, group);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      apply_group(quota, group /= part);
    }
  }
  return quota;
}

}  // namespace headrace
