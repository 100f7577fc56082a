#include "lib/checksum.hpp"

#include <isa-l/crc.h>

#include <bit>

namespace headrace {
namespace {

static_assert(std::endian::native == std::endian::little, "Records are read and hashed in place.");

template <class T>
std::string_view memory_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t so_far) {
  constexpr std::size_t most_at_once = std::size_t{1} << 30U;  // ISA-L's length is an int.
  std::uint32_t state = ~so_far;
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), most_at_once);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(size), state);
    bytes.remove_prefix(size);
  }
  return ~state;
}

std::uint32_t checksum_of(const Tensor& tensor, std::uint32_t so_far) {
  so_far = crc32c(memory_of(std::span(tensor.shape())), so_far);
  if (tensor.dtype() != DType::string) return crc32c(memory_of(tensor.bytes()), so_far);
  for (const std::string& value : tensor.values<std::string>()) {
    const std::uint64_t size = value.size();
    so_far = crc32c(value, crc32c(memory_of(std::span(&size, 1)), so_far));
  }
  return so_far;
}

}  // namespace headrace
