#include "lib/core/ragged.hpp"

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {

std::string row_lengths_name(std::string_view field, std::size_t level) {
  return fmt::format("{}_row_lengths_{}", field, level);
}

std::vector<std::int64_t> row_offsets(const Tensor& lengths, std::string_view name) {
  if (lengths.dtype() != DType::int64 || lengths.shape().rank() != 1) {
    throw Error(fmt::format("{} must be a list of int64, not {}{}.", in_quotes(name),
                            lengths.dtype(), lengths.shape()));
  }
  std::vector<std::int64_t> offsets{0};
  offsets.reserve(lengths.size() + 1);
  for (const std::int64_t length : lengths.values<std::int64_t>()) {
    if (length < 0 || length > largest_count - offsets.back()) {
      throw Error(fmt::format("{} has the length {}.", in_quotes(name), length));
    }
    offsets.push_back(offsets.back() + length);
  }
  return offsets;
}

std::string shape_field_of(std::string_view field) { return fmt::format("{}/shape", field); }

}  // namespace headrace
