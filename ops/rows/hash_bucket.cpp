#include <farmhash.h>

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void hash_values(const Tensor& in, std::uint64_t buckets, Tensor& out) {
  const std::span<std::int64_t> numbers = out.reset<std::int64_t>(in.shape());
  const auto bucket_of = [buckets](const auto& text) {
    return static_cast<std::int64_t>(util::Fingerprint64(text.data(), text.size()) % buckets);
  };
  with_type(in.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::same_as<T, std::string>) {
      std::ranges::transform(in.values<T>(), numbers.begin(), bucket_of);
    } else if constexpr (std::integral<T>) {
      std::ranges::transform(in.values<T>(), numbers.begin(),
                             [&](T value) { return bucket_of(fmt::format_int(+value)); });
    }
  });
}

}  // namespace

Dataset Dataset::hash_bucket(const FieldNames& fields, std::int64_t num_buckets) const {
  check_argument("hash_bucket", "num_buckets", num_buckets, 1, INT64_MAX);
  const auto infer = [](DType& dtype, Shape& /*shape*/) {
    if (dtype != DType::string && !is_integer(dtype)) {
      throw Error(fmt::format("this needs strings or integers, not {}.", dtype));
    }
    dtype = DType::int64;
  };
  const auto apply = [num_buckets](Tensor& in, Tensor& out, Random& /*random*/) {
    hash_values(in, num_buckets, out);
  };
  return add_field_step(*this, fields,
                        {.name = "hash_bucket",
                         .arguments = {{"num_buckets", num_buckets}},
                         .infer = infer,
                         .apply = apply,
                         .is_elementwise = true,
                         .may_fail = false});
}

const ByName hash_bucket_by_name("hash_bucket", [](const Dataset& input, const Call& call) {
  return input.hash_bucket(call.texts("field"), call.integer("num_buckets"));
});

}  // namespace headrace
