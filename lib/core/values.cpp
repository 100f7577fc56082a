#include "lib/core/values.hpp"

#include <cmath>
#include <headrace/error.hpp>
#include <limits>
#include <utility>

#include "lib/core/internals.hpp"

namespace headrace {
namespace {

template <class To, class From>
bool holds(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (Half<From>) {
    return holds<To, float>(value);
  } else if constexpr (Half<To>) {
    const auto wide = static_cast<double>(value);
    return std::isinf(wide) || !std::isinf(static_cast<float>(To(wide)));
  } else if constexpr (std::same_as<To, float> && std::same_as<From, double>) {
    return !overflows_float32(value);
  } else if constexpr (!std::is_integral_v<To> || std::same_as<To, bool> ||
                       std::same_as<From, bool>) {
    return true;
  } else if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(value);
  } else {
    // Both bounds are powers of two or zero, so they are exact. NaN fails the comparisons.
    constexpr auto past_highest = 2 * static_cast<From>(std::uint64_t{1} << (Limits::digits - 1));
    return std::trunc(value) >= static_cast<From>(Limits::min()) && value < past_highest;
  }
}

template <class To, class From>
void convert_span(std::span<const From> from, std::span<To> to) {
  if constexpr (!std::same_as<From, std::string> && !std::same_as<To, std::string>) {
    const auto misfit = std::find_if_not(from.begin(), from.end(), holds<To, From>);
    if (misfit != from.end()) {
      throw Error(fmt::format("{} cannot hold the value {}.", dtype_of<To>, *misfit));
    }
    std::transform(from.begin(), from.end(), to.begin(),
                   [](From value) { return static_cast<To>(value); });
  } else if constexpr (std::same_as<From, To>) {
    std::copy(from.begin(), from.end(), to.begin());
  } else {
    throw Error(fmt::format("{} does not convert to {}.", dtype_of<From>, dtype_of<To>));
  }
}

}  // namespace

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (fmt::format("{}", static_cast<DType>(i)) == name) return static_cast<DType>(i);
  }
  return {};
}

void convert_values(const Tensor& from, DType dtype, Tensor& to) {
  to.reset(dtype, from.shape());
  with_type(from.dtype(), [&]<class From>(std::type_identity<From>) {
    with_type(dtype, [&]<class To>(std::type_identity<To>) {
      convert_span(from.values<From>(), to.values<To>());
    });
  });
}

void fill_with(const Tensor& value, Tensor& out, std::size_t first, std::size_t count) {
  with_type(out.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<T> to = out.values<T>().subspan(first, count);
    if (value.size() == 1) {
      std::ranges::fill(to, value.item<T>());
    } else {
      std::ranges::copy(value.values<T>(), to.begin());
    }
  });
}

void copy_values(const Tensor& from, std::size_t first, std::size_t count, Tensor& to,
                 std::size_t at) {
  if (from.dtype() == DType::string) {
    for (std::size_t i = 0; i < count; ++i) {
      refill(to.values<std::string>()[at + i], from.values<std::string>()[first + i]);
    }
    return;
  }
  const std::size_t width = width_of(from.dtype());
  std::ranges::copy(from.bytes().subspan(first * width, count * width),
                    to.bytes().subspan(at * width).begin());
}

void copy_row_of_strings(const Tensor& tensor, std::size_t index, Tensor& row) {
  const std::string* from = tensor.values<std::string>().data() + index * row.size();
  for (std::string& value : row.values<std::string>()) refill(value, *from++);
}

}  // namespace headrace
