#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/record.hpp>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "record/example/example.pb.h"
#include "record/framing/frame.hpp"

namespace headrace {
namespace {

void fill_feature(const Tensor& tensor, proto::Feature& feature) {
  with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> values = tensor.values<T>();
    if constexpr (std::same_as<T, std::string>) {
      feature.mutable_bytes_list()->mutable_value()->Add(values.begin(), values.end());
    } else if constexpr (Floating<T>) {
      feature.mutable_float_list()->mutable_value()->Add(values.begin(), values.end());
    } else {
      feature.mutable_int64_list()->mutable_value()->Add(values.begin(), values.end());
    }
  });
}

void check_fits_float32(std::string_view name, std::span<const double> values) {
  const auto misfit = std::ranges::find_if(values, overflows_float32);
  if (misfit == values.end()) return;
  throw Error("Example",
              fmt::format("the feature {} has the value {}, which is infinite as a float32. Scale "
                          "it down, or store its bytes and read them with decode_raw.",
                          in_quotes(name), *misfit));
}

void check_fits_int64(std::string_view name, std::span<const std::uint64_t> values) {
  const auto misfit =
      std::ranges::find_if_not(values, [](auto value) { return value <= INT64_MAX; });
  if (misfit == values.end()) return;
  throw Error("Example", fmt::format("the feature {} has the value {}, which is too large to store "
                                     "as an int64. Store its bytes and read them with decode_raw.",
                                     in_quotes(name), *misfit));
}

}  // namespace

Example& Example::set_tensor(std::string_view name, Tensor values) {
  if (!is_utf8(name)) {
    throw Error("Example", fmt::format("the feature name {} is not UTF-8.", in_quotes(name)));
  }
  if (values.size() > max_record_size) {
    throw Error("Example", fmt::format("the feature {} is too large to store.", in_quotes(name)));
  }
  if (values.dtype() == DType::uint64) check_fits_int64(name, values.values<std::uint64_t>());
  if (values.dtype() == DType::float64) check_fits_float32(name, values.values<double>());
  features_[std::string(name)] = std::move(values);
  return *this;
}

std::string Example::serialize() const {
  proto::Example message;
  for (const auto& [name, tensor] : features_) {
    fill_feature(tensor, (*message.mutable_features()->mutable_feature())[name]);
  }
  if (message.ByteSizeLong() > max_record_size) {
    throw Error("Example", "the features together are past the limit of 2 GiB.");
  }
  std::string bytes(message.GetCachedSize(), '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), message.GetCachedSize());
  {
    google::protobuf::io::CodedOutputStream out(&array);
    out.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&out);
  }
  return bytes;
}

}  // namespace headrace
