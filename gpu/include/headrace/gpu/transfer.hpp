#pragma once

#include <cstddef>
#include <headrace/gpu/runtime.hpp>
#include <span>
#include <vector>

namespace headrace::gpu {

/// One reusable way from the host to the device: a pinned buffer, a device buffer, and the two
/// events that keep each from being overwritten while it is still read. A round is send(), then
/// receive(), then release(); the caller orders these if different threads make them.
class HEADRACE_API Transfer {
 public:
  using Bytes = std::span<const std::byte>;

  /// Both streams must be of the current card, and outlive this object. Later, any may be current.
  Transfer(StreamHandle copies, StreamHandle consumer);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// Queues one copy of all the parts, and is done with their memory. Returns where each will lie
  /// on the device, aligned to 256 bytes. Blocks only while the last round's copy is unfinished.
  std::vector<void*> send(std::span<const Bytes> parts);

  /// Work that the consumer queues from now on sees the parts.
  void receive();

  /// The consumer has queued the last of its work on the parts.
  void release();

 private:
  std::byte* pinned(std::size_t bytes);

  int card_ = current_card();
  StreamHandle copies_;
  StreamHandle consumer_;
  Event arrived_;
  Event released_;
  bool in_use_ = false;
  std::vector<PinnedMemory> pinned_;
  DeviceMemory device_;
};

}  // namespace headrace::gpu
