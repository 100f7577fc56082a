#pragma once

#include <cstdint>
#include <headrace/export.hpp>
#include <headrace/tensor.hpp>

namespace headrace {

/// CRC-32C of a tensor's shape and values. It is fixed for all releases, so it may be stored, and
/// splits depend on it. To continue over more tensors, pass the result so far.
HEADRACE_API std::uint32_t checksum_of(const Tensor& tensor, std::uint32_t so_far = 0);

}  // namespace headrace
