#include "lib/threads/quota.hpp"

#include "tests/support/files.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("the tightest limit of a control group and its ancestors holds") {
  const ScratchFolder root;
  write_file(root / "proc/self/cgroup", "0::/jobs/ours\n");
  write_file(root / "sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  write_file(root / "sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  CHECK_FALSE(read_quota(root.path()).cpus);
  CHECK_FALSE(read_quota(root.path()).memory_bytes);

  write_file(root / "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  write_file(root / "sys/fs/cgroup/jobs/memory.max", "2000\n");
  write_file(root / "sys/fs/cgroup/memory.max", "3000\n");
  CHECK(read_quota(root.path()).cpus == 3);
  CHECK(read_quota(root.path()).memory_bytes == 2000);
}

TEST_CASE("version 1 control groups count too") {
  const ScratchFolder root;
  write_file(root / "proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n");
  write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write_file(root / "sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  CHECK(read_quota(root.path()).cpus == 1);
  CHECK(read_quota(root.path()).memory_bytes == 4096);
}

}  // namespace
}  // namespace headrace::testing
