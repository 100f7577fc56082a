#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <headrace/export.hpp>
#include <headrace/half.hpp>
#include <headrace/shape.hpp>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

/// The type of a tensor's values. A string is any bytes, held as a std::string.
enum class DType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  int64,
  float32,
  float64,
  string,
  uint32,
  uint64,
  float16,
  bfloat16,
};

HEADRACE_API std::ostream& operator<<(std::ostream& out, DType dtype);

namespace detail {

template <class T, class... Types>
constexpr int position_of = [] {
  constexpr std::array matches{std::same_as<T, Types>...};
  const auto found = std::ranges::find(matches, true);
  return found == matches.end() ? -1 : static_cast<int>(found - matches.begin());
}();

template <class T>
constexpr int dtype_number =
    position_of<T, bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                std::int64_t, float, double, std::string, std::uint32_t, std::uint64_t, Float16,
                BFloat16>;

}  // namespace detail

/// The C++ types that have a DType.
template <class T>
concept Value = detail::dtype_number<T> >= 0;

// Unless it is static, later versions of g++ export it whatever the visibility flags say.
template <Value T>
static constexpr DType dtype_of = static_cast<DType>(detail::dtype_number<T>);

/// A dense row-major array that owns its values. Copies are deep. Spans stay valid when the tensor
/// is moved, and until it is assigned to or reset. Numbers start on a multiple of 64 bytes.
class HEADRACE_API Tensor {
 public:
  /// No values: float32 of shape {0}.
  Tensor() = default;

  /// Zeros, or empty strings.
  Tensor(DType dtype, const Shape& shape);

  /// A scalar.
  template <Value T>
  Tensor(T value) {
    reset<T>({})[0] = std::move(value);
  }
  Tensor(const char* text) : Tensor(std::string(text)) {}
  Tensor(std::string_view text) : Tensor(std::string(text)) {}

  /// A copy of a vector, array or span, with one dimension or with the shape given.
  template <class Values>
    requires Value<typename Values::value_type>
  explicit Tensor(const Values& values) {
    std::copy(values.begin(), values.end(),
              reset<typename Values::value_type>({values.size()}).begin());
  }
  template <class Values>
    requires Value<typename Values::value_type>
  Tensor(const Values& values, const Shape& shape) : Tensor(values) {
    reshape(shape);
  }

  Tensor(const Tensor& other) { *this = other; }
  Tensor(Tensor&& other) noexcept { swap(*this, other); }
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept {
    swap(*this, other);
    return *this;
  }
  ~Tensor() = default;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::size_t size() const { return size_; }  ///< The number of values.

  /// All values, flat. Throws Error unless T is the tensor's type.
  template <Value T>
  std::span<const T> values() const {
    return {data<T>(), size_};
  }
  template <Value T>
  std::span<T> values() {
    return {const_cast<T*>(data<T>()), size_};
  }

  /// The only value. Throws Error unless there is exactly one, of type T.
  template <Value T>
  const T& item() const {
    if (size_ != 1) throw_not_single();
    return *data<T>();
  }

  /// The memory of the values. Throws Error for strings.
  std::span<const std::byte> bytes() const {
    if (dtype_ == DType::string) throw_not_numeric();
    return {buffer_.get(), byte_size_};
  }
  std::span<std::byte> bytes() { return {buffer_.get(), std::as_const(*this).bytes().size()}; }

  /// Gives the same values another shape. One dimension may be -1, for whatever fits.
  void reshape(const Shape& shape);

  /// Takes a new type and shape, in the memory that it has where that fits. The values are
  /// unspecified until written.
  void reset(DType dtype, const Shape& shape) {
    if (dtype != dtype_ || !(shape == shape_)) reallocate(dtype, shape);
  }
  template <Value T>
  std::span<T> reset(const Shape& shape) {
    reset(dtype_of<T>, shape);
    return values<T>();
  }

  /// Equal in type, shape and every bit, so a NaN equals itself.
  friend HEADRACE_API bool operator==(const Tensor& a, const Tensor& b);

  friend void swap(Tensor& a, Tensor& b) noexcept {
    std::swap(a.dtype_, b.dtype_);
    std::swap(a.size_, b.size_);
    std::swap(a.byte_size_, b.byte_size_);
    std::swap(a.capacity_, b.capacity_);
    a.buffer_.swap(b.buffer_);
    a.strings_.swap(b.strings_);
    std::swap(a.shape_, b.shape_);
  }

 private:
  friend struct Internals;

  struct Free {
    void operator()(std::byte* buffer) const { ::operator delete(buffer - skipped); }
    std::size_t skipped;  // To align it.
  };

  template <Value T>
  const T* data() const {
    if (dtype_ != dtype_of<T>) throw_not_of_type(dtype_of<T>);
    if constexpr (std::same_as<T, std::string>) {
      return strings_.data();
    } else {
      return reinterpret_cast<const T*>(buffer_.get());
    }
  }

  static std::unique_ptr<std::byte, Free> allocate(std::size_t capacity);
  void reallocate(DType dtype, const Shape& shape);
  [[noreturn]] void throw_not_of_type(DType asked) const;
  [[noreturn]] void throw_not_single() const;
  [[noreturn]] void throw_not_numeric() const;

  DType dtype_ = DType::float32;
  std::size_t size_ = 0;
  std::size_t byte_size_ = 0;
  std::size_t capacity_ = 0;
  std::unique_ptr<std::byte, Free> buffer_;
  std::vector<std::string> strings_;
  Shape shape_{0};
};

/// Prints the type, the shape and the first values, on one line, with strings escaped.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace headrace
