#pragma once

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
    if (capacity_for(size) != capacity_) exchange_memory(capacity_for(size));
    size_ = static_cast<std::uint32_t>(size);
    return {data_, size_};
  }

  void clear() { size_ = 0; }

  friend void swap(Bytes& a, Bytes& b) noexcept {
    std::swap(a.data_, b.data_);
    std::swap(a.size_, b.size_);
    std::swap(a.capacity_, b.capacity_);
  }

 private:
  /// The sizes that glibc's allocator gives anyway.
  static std::uint32_t capacity_for(std::size_t size) {
    return static_cast<std::uint32_t>((size + 7) / 16 * 16 + 8);
  }

  void exchange_memory(std::uint32_t capacity);

  char* data_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace headrace
