#include "lib/base/checksum.hpp"

#include <isa-l/crc.h>

#include <bit>

#include "lib/base/bytes.hpp"

namespace headrace {
namespace {

static_assert(std::endian::native == std::endian::little, "Records are read and hashed in place.");

template <class T>
std::string_view memory_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

#ifdef __x86_64__
/// For eight bytes or more. ISA-L branches on each bit of a short length, and as records vary in
/// length the processor guesses those wrong. Here the odd bytes come first instead, behind zeros,
/// which leave a zero state as it is.
[[gnu::target("sse4.2")]] std::uint32_t short_crc32c(std::string_view bytes, std::uint64_t state) {
  const std::size_t odd = bytes.size() % 8;
  const std::uint64_t first = load<std::uint64_t>(bytes.data()) ^ state;
  state = __builtin_ia32_crc32di(0, first << 1U << (63 - 8 * odd)) ^ state >> 8 * odd;
  for (std::size_t i = odd; i < bytes.size(); i += 8) {
    state = __builtin_ia32_crc32di(state, load<std::uint64_t>(&bytes[i]));
  }
  return static_cast<std::uint32_t>(state);
}
#endif

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t so_far) {
#ifdef __x86_64__
  if (bytes.size() >= 8 && bytes.size() <= 400 && __builtin_cpu_supports("sse4.2")) {
    return ~short_crc32c(bytes, ~so_far);
  }
#endif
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
