#include <headrace/error.hpp>
#include <headrace/tensor.hpp>
#include <ostream>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace headrace {

std::ostream& operator<<(std::ostream& out, DType dtype) {
  constexpr std::array names{"bool",   "int8",   "uint8",   "int16",   "uint16",
                             "int32",  "int64",  "float32", "float64", "string",
                             "uint32", "uint64", "float16", "bfloat16"};
  return out << names.at(static_cast<std::size_t>(dtype));
}

Tensor::Tensor(DType dtype, const Shape& shape) {
  reallocate(dtype, shape);
  std::fill_n(buffer_.get(), byte_size_, std::byte{0});
}

Tensor& Tensor::operator=(const Tensor& other) {
  if (this == &other) return *this;
  reset(other.dtype_, other.shape_);
  std::copy_n(other.buffer_.get(), byte_size_, buffer_.get());
  for (std::size_t i = 0; i < strings_.size(); ++i) refill(strings_[i], other.strings_[i]);
  return *this;
}

/// JAX copies an array that is aligned to less. The aligned operator new is slower, and fragments
/// the heap of glibc before 2.38.
std::unique_ptr<std::byte, Tensor::Free> Tensor::allocate(std::size_t capacity) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t slack = alignment - 1;
  auto* block = static_cast<std::byte*>(::operator new(capacity + slack));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % alignment;
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(block, skipped);
  ASAN_POISON_MEMORY_REGION(block + skipped + capacity, slack - skipped);
#endif
  return {block + skipped, Free{skipped}};
}

void Tensor::reallocate(DType dtype, const Shape& shape) {
  const std::size_t size = size_of(shape);
  const std::size_t byte_size = dtype == DType::string ? 0 : size * width_of(dtype);
  std::unique_ptr<std::byte, Free> buffer;
  std::size_t capacity = capacity_;
  if (byte_size > capacity_ || is_oversized(capacity_, byte_size)) {
    // A buffer that has had to grow holds rows of varying size, and will likely grow again.
    capacity = capacity_ == 0 ? byte_size : byte_size + byte_size / 4;
    buffer = allocate(capacity);
  }
  strings_.resize(dtype == DType::string ? size : 0);

  // Nothing has changed yet if an allocation failed.
  if (buffer) buffer_ = std::move(buffer);
  capacity_ = capacity;
  dtype_ = dtype;
  shape_ = shape;
  size_ = size;
  byte_size_ = byte_size;
}

void Tensor::reshape(const Shape& shape) {
  Shape fitted = shape;
  const auto* open = std::find(shape.begin(), shape.end(), Shape::varies);
  if (open != shape.end()) {
    std::int64_t& size = fitted[open - shape.begin()];
    size = 1;
    size = static_cast<std::int64_t>(size_ / std::max<std::size_t>(size_of(fitted), 1));
  }
  if (size_of(fitted) != size_) {
    throw Error(fmt::format("the shape {} does not fit {}.", shape,
                            counted(static_cast<std::int64_t>(size_), "value")));
  }
  shape_ = fitted;
}

void Tensor::throw_not_of_type(DType asked) const {
  throw Error(fmt::format("asked for {} values, but the tensor is {}{}.", asked, dtype_, shape_));
}

void Tensor::throw_not_single() const {
  throw Error(fmt::format("item() needs one value, but the tensor is {}{}.", dtype_, shape_));
}

void Tensor::throw_not_numeric() const {
  throw Error(fmt::format("the tensor is string{}, so use values<std::string>().", shape_));
}

bool operator==(const Tensor& a, const Tensor& b) {
  return a.dtype_ == b.dtype_ && a.shape_ == b.shape_ && a.strings_ == b.strings_ &&
         std::equal(a.buffer_.get(), a.buffer_.get() + a.byte_size_, b.buffer_.get());
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  constexpr std::size_t most = 8;
  out << tensor.dtype() << tensor.shape();
  with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    for (const T& value : tensor.values<T>().first(std::min(tensor.size(), most))) {
      if constexpr (std::same_as<T, std::string>) {
        out << ' ' << in_quotes(value, 40);
      } else {
        out << fmt::format(" {}", value);
      }
    }
  });
  return out << (tensor.size() > most ? " ..." : "");
}

}  // namespace headrace
