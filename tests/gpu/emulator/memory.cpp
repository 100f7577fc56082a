#include "tests/gpu/emulator/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "ocr/cuda/kernels/launch.hpp"

namespace headrace::gpu::emulator {
namespace {

constexpr std::byte unwritten{0xff};

/// Fresh pages that nothing may touch, at `address` unless that is null.
std::byte* map_closed(void* address, std::size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address == nullptr ? 0 : MAP_FIXED);
  void* pages = mmap(address, bytes, PROT_NONE, flags, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return static_cast<std::byte*>(pages);
}

void protect(std::span<std::byte> pages, bool accessible) {
  if (mprotect(pages.data(), pages.size(), accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

}  // namespace

std::byte* Memory::reserve(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t mapped = groups_of(page, bytes) * page;
  std::byte* pages = map_closed(nullptr, mapped + 2 * page) + page;
  std::byte* allocation = pages + (mapped - bytes) / 256 * 256;
  allocations_[allocation] = {.pages = {pages, mapped}, .bytes = bytes};
  return allocation;
}

void Memory::arrive(std::byte* allocation) {
  Allocation& entry = allocations_.at(allocation);
  entry.arrived = true;
  protect(entry.pages, true);
  std::memset(entry.pages.data(), std::to_integer<int>(unwritten), entry.pages.size());
}

void Memory::leave(std::byte* allocation) {
  const Allocation entry = allocations_.extract(allocation).mapped();
  const auto untouched = [](std::byte value) { return value == unwritten; };
  const bool intact =
      std::all_of(entry.pages.data(), allocation, untouched) &&
      std::all_of(allocation + entry.bytes, entry.pages.data() + entry.pages.size(), untouched);
  map_closed(entry.pages.data(), entry.pages.size());
  if (!intact) throw std::logic_error("a write just outside an allocation");
}

void Memory::open(bool accessible) {
  for (const auto& [allocation, entry] : allocations_) {
    if (entry.arrived) protect(entry.pages, accessible);
  }
}

void Memory::require(const void* first, std::size_t bytes) const {
  const auto* start = static_cast<const std::byte*>(first);
  const auto after = allocations_.upper_bound(start);
  if (after != allocations_.begin()) {
    const auto& [allocation, entry] = *std::prev(after);
    if (entry.arrived && start + bytes <= allocation + entry.bytes) return;
  }
  throw std::logic_error("an access outside all device memory");
}

}  // namespace headrace::gpu::emulator
