#pragma once

#include <cstdint>
#include <headrace/headrace.hpp>
#include <numeric>
#include <vector>

namespace headrace::testing {

/// Element n has `scale` times k * k values from 1000 n upwards, where k is n % 9. So the first is
/// empty, and buffers grow at first and are reused later.
inline Dataset growing(std::int64_t count, std::int64_t scale = 1) {
  return range(count).map([scale](Element& row) {
    const std::int64_t number = row[0].item<std::int64_t>();
    std::vector<std::int32_t> values(scale * (number % 9) * (number % 9));
    std::iota(values.begin(), values.end(), 1000 * number);
    row = {{"values", Tensor(values)}, {"name", "text"}, {"number", number}};
  });
}

}  // namespace headrace::testing
