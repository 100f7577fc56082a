#include <algorithm>
#include <exception>
#include <headrace/gpu/transfer.hpp>

namespace headrace::gpu {
namespace {

std::size_t padded_size(Transfer::Bytes part) {
  constexpr std::size_t alignment = 256;
  return (part.size() + alignment - 1) / alignment * alignment;
}

}  // namespace

Transfer::Transfer(StreamHandle copies, StreamHandle consumer)
    : copies_(copies), consumer_(consumer), device_(copies) {}

Transfer::~Transfer() {
  try {
    release();
    released_.hold(copies_);  // The device buffer is freed in the order of the copies.
    arrived_.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed, so nothing reads the buffers, and the consumer's next call says why.
  }
}

std::vector<void*> Transfer::send(std::span<const Bytes> parts) {
  std::size_t total = 0;
  for (const Bytes part : parts) total += padded_size(part);

  const OnCard on_card(card_);
  arrived_.wait();
  std::byte* host = pinned(total);
  released_.hold(copies_);
  device_.reserve(total);

  std::vector<void*> places;
  std::size_t offset = 0;
  for (const Bytes part : parts) {
    std::ranges::copy(part, host + offset);
    places.push_back(static_cast<std::byte*>(device_.data()) + offset);
    offset += padded_size(part);
  }
  copy_to_device(copies_, device_.data(), host, total);
  arrived_.record(copies_);
  return places;
}

void Transfer::receive() {
  const OnCard on_card(card_);  // Each card has a default stream of its own.
  arrived_.hold(consumer_);
  in_use_ = true;
}

void Transfer::release() {
  if (!in_use_) return;
  const OnCard on_card(card_);
  released_.record(consumer_);
  in_use_ = false;
}

// Freeing pinned memory waits for the whole device, so outgrown buffers stay until the end. Each is
// at most half of the next, so together they are smaller than the one in use.
std::byte* Transfer::pinned(std::size_t bytes) {
  const std::size_t size = pinned_.empty() ? 0 : pinned_.back().size();
  if (bytes > size) pinned_.emplace_back(std::max(bytes, 2 * size));
  return pinned_.empty() ? nullptr : pinned_.back().data();
}

}  // namespace headrace::gpu
