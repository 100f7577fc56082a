#include "lib/threads/quota.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "lib/threads/launcher.hpp"

namespace headrace {
namespace {

/// Control groups write "max" or -1 for no limit, which both read as no number.
std::optional<std::int64_t> read_limit(const std::filesystem::path& path, int column = 0) {
  std::ifstream file(path);
  std::int64_t number = 0;
  for (int i = 0; i <= column; ++i) file >> number;
  return file && number > 0 ? std::optional(number) : std::nullopt;
}

void tighten(std::optional<std::int64_t>& limit, std::optional<std::int64_t> other) {
  if (other) limit = std::min(*other, limit.value_or(*other));
}

void limit_cpus(Quota& quota, std::optional<std::int64_t> time,
                std::optional<std::int64_t> period) {
  if (time && period) tighten(quota.cpus, (*time - 1) / *period + 1);
}

void apply_group(Quota& quota, const std::filesystem::path& group) {
  limit_cpus(quota, read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 1));
  limit_cpus(quota, read_limit(group / "cpu.cfs_quota_us"),
             read_limit(group / "cpu.cfs_period_us"));
  tighten(quota.memory_bytes, read_limit(group / "memory.max"));
  tighten(quota.memory_bytes, read_limit(group / "memory.limit_in_bytes"));
}

std::int64_t cpus_in_affinity_mask(pid_t process) {
  cpu_set_t mask;
  if (sched_getaffinity(process, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return std::max(1U, std::thread::hardware_concurrency());
}

/// Whether a line of one of the process's files in /proc starts so, and if it does, the rest of it.
std::optional<std::string> process_entry(pid_t process, const char* file, char end_of_line,
                                         std::string_view start) {
  std::ifstream lines(fmt::format("/proc/{}/{}", process, file));
  for (std::string line; std::getline(lines, line, end_of_line);) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return {};
}

/// The launcher is the nearest ancestor that lacks a variable which it sets. Those between are
/// scripts and the like, which have this rank's own mask.
pid_t find_launcher(std::string_view variable) {
  pid_t process = getppid();
  while (process_entry(process, "environ", '\0', fmt::format("{}=", variable))) {
    const std::optional<std::string> parent = process_entry(process, "status", '\n', "PPid:");
    if (!parent) break;
    process = std::stoi(*parent);
  }
  return process;
}

}  // namespace

Quota read_quota(const std::filesystem::path& root) {
  Quota quota;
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

int Cores::threads() const {
  return static_cast<int>(std::clamp<std::int64_t>(shared / ranks, 1, own));
}

int default_threads() {
  const HostRanks ranks = find_host_ranks();
  const std::int64_t own = cpus_in_affinity_mask(0);
  std::int64_t shared = own;
  if (ranks.binder_variable) {
    shared = std::max(own, cpus_in_affinity_mask(find_launcher(*ranks.binder_variable)));
  }
  return Cores{own, std::min(shared, read_quota().cpus.value_or(shared)), ranks.count}.threads();
}

}  // namespace headrace
