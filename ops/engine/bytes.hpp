#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace headrace {

/// A row's bytes, in memory that fits them closely. A std::string that is used for row after row
/// would drift up to the largest, and a shuffle holds many.
class Bytes {
 public:
  Bytes() = default;
  Bytes(Bytes&& other) noexcept { swap(*this, other); }

  Bytes& operator=(Bytes&& other) noexcept {
    swap(*this, other);
    return *this;
  }

  ~Bytes() { ::operator delete(data_); }

  std::string_view view() const { return {data_, size_}; }

  /// Takes a size below 4 GiB, with any contents.
  std::span<char> reset(std::size_t size) {
    if (!fits(size)) exchange_memory(capacity_for(size));
    size_ = static_cast<std::uint32_t>(size);
    return {data_, size_};
  }

  /// Starts to fetch the memory, which this or another row of the thread will soon write to.
  void prepare_to_write() const {
    constexpr std::uint32_t cache_line = 64;
    const std::uint32_t size = std::min(capacity_, 8 * cache_line);
    for (std::uint32_t at = 0; at < size; at += cache_line) __builtin_prefetch(data_ + at, 1);
  }

  void clear() { size_ = 0; }

  friend void swap(Bytes& a, Bytes& b) noexcept {
    std::swap(a.data_, b.data_);
    std::swap(a.size_, b.size_);
    std::swap(a.capacity_, b.capacity_);
  }

 private:
  /// Above this, memory comes from the allocator's slow bins, so it is worth some slack to keep it.
  static constexpr std::size_t largest_exact_fit = 2040;

  /// The sizes that glibc's allocator gives anyway.
  static std::uint32_t capacity_for(std::size_t size) {
    if (size > largest_exact_fit) size += std::min<std::size_t>(size / 16, 4096);
    return static_cast<std::uint32_t>((size + 7) / 16 * 16 + 8);
  }

  bool fits(std::size_t size) const {
    if (size <= largest_exact_fit) return capacity_ == capacity_for(size);
    return size <= capacity_ && capacity_ <= size + size / 8;
  }

  void exchange_memory(std::uint32_t capacity);

  char* data_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace headrace
