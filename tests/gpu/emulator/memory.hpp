#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace headrace::gpu::emulator {

/// Device memory. Each allocation has pages of its own between two that are never mapped, and is
/// accessible only from arrive() to leave(), and only while the memory is open.
class Memory {
 public:
  /// Addresses for `bytes`, aligned to 256. They are never handed out again.
  std::byte* reserve(std::size_t bytes);

  /// Fills the allocation with NaN.
  void arrive(std::byte* allocation);

  /// Throws std::logic_error if something wrote just outside the allocation.
  void leave(std::byte* allocation);

  void open(bool accessible);

  /// Throws std::logic_error unless these bytes lie in one allocation that has arrived.
  void require(const void* first, std::size_t bytes) const;

  std::size_t size_of(std::byte* allocation) const { return allocations_.at(allocation).bytes; }
  std::size_t allocations() const { return allocations_.size(); }

 private:
  struct Allocation {
    std::span<std::byte> pages;
    std::size_t bytes = 0;
    bool arrived = false;
  };

  std::map<const std::byte*, Allocation> allocations_;
};

}  // namespace headrace::gpu::emulator
