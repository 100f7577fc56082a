#include "ops/sources/overlapped_reads.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "lib/base/checks.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

/// How often this thread has had to wait, for a disk or anything else.
std::size_t waits_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

void OverlappedReads::run(std::size_t size,
                          const std::function<void(std::size_t, std::size_t)>& read) const {
  const std::size_t waits_before = waits_of_this_thread();
  std::size_t done = 0;
  while (done < size && !always_wait_ && waits_of_this_thread() - waits_before <= 1 + done / 16) {
    if (Interruptible::token().stop_requested()) throw_cancelled();
    const std::size_t count = std::min(std::clamp<std::size_t>(done, 2, 128), size - done);
    read(done, count);
    done += count;
  }
  if (done == size) return;
  waiting_calls_.acquire();
  const std::unique_ptr<Semaphore, void (*)(Semaphore*)> release(
      &waiting_calls_, [](Semaphore* calls) { calls->release(); });
  overlap_waits(size - done, size - done, [&](std::size_t i) { read(done + i, 1); });
}

}  // namespace headrace
