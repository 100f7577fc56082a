#include "record/example/encoder.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <bit>
#include <headrace/error.hpp>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "record/example/wire.hpp"
#include "record/framing/frame.hpp"

namespace headrace {
namespace {

using Coded = google::protobuf::io::CodedOutputStream;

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

/// Of a field that holds so many bytes, with its tag and length.
std::size_t field_size(std::size_t bytes) { return 1 + Coded::VarintSize64(bytes) + bytes; }

std::uint8_t* begin_field(std::uint32_t number, std::size_t bytes, std::uint8_t* at) {
  *at++ = static_cast<std::uint8_t>(wire::tag(number, wire::Type::length));
  return Coded::WriteVarint64ToArray(bytes, at);
}

std::uint8_t* write_field(std::uint32_t number, std::string_view bytes, std::uint8_t* at) {
  return std::ranges::copy(
             std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()),
             begin_field(number, bytes.size(), at))
      .out;
}

std::uint8_t* grow(std::string& bytes, std::size_t more) {
  bytes.resize(bytes.size() + more);
  return reinterpret_cast<std::uint8_t*>(bytes.data() + bytes.size() - more);
}

/// A Feature message, measured so that what encloses it can be written first.
class FeatureMessage {
 public:
  explicit FeatureMessage(const FeatureRun& run) : run_(run) {
    visit([this]<class T>(std::span<const T> values) {
      for (const T& value : values) values_size_ += value_size(value);
      const bool is_packed = !std::same_as<T, std::string> && !values.empty();
      list_size_ = is_packed ? field_size(values_size_) : values_size_;
    });
  }

  std::size_t size() const { return field_size(list_size_); }

  std::uint8_t* write(std::uint8_t* at) const {
    visit([&]<class T>(std::span<const T> values) {
      constexpr std::uint32_t number_list = Floating<T> ? 2 : 3;
      at = begin_field(std::same_as<T, std::string> ? 1 : number_list, list_size_, at);
      if (list_size_ > values_size_) at = begin_field(1, values_size_, at);
      for (const T& value : values) at = write_value(value, at);
    });
    return at;
  }

 private:
  template <class Visit>
  void visit(const Visit& visitor) const {
    with_type(run_.values->dtype(), [&]<class T>(std::type_identity<T>) {
      visitor(run_.values->values<T>().subspan(run_.first, run_.count));
    });
  }

  template <class T>
  static std::size_t value_size(const T& value) {
    if constexpr (std::same_as<T, std::string>) {
      return field_size(value.size());
    } else if constexpr (Floating<T>) {
      return sizeof(float);
    } else {
      return Coded::VarintSize64(static_cast<std::uint64_t>(value));
    }
  }

  template <class T>
  static std::uint8_t* write_value(const T& value, std::uint8_t* at) {
    if constexpr (std::same_as<T, std::string>) {
      return write_field(1, value, at);
    } else if constexpr (Floating<T>) {
      const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
      return Coded::WriteLittleEndian32ToArray(bits, at);
    } else {
      return Coded::WriteVarint64ToArray(static_cast<std::uint64_t>(value), at);
    }
  }

  FeatureRun run_;
  std::size_t values_size_ = 0;
  std::size_t list_size_ = 0;
};

/// Adds an entry to a map, and returns where its value is to be written.
std::uint8_t* add_map_entry(std::string& map, std::string_view key, std::size_t value_size) {
  const std::size_t entry_size = field_size(key.size()) + field_size(value_size);
  std::uint8_t* at = begin_field(1, entry_size, grow(map, field_size(entry_size)));
  return begin_field(2, value_size, write_field(1, key, at));
}

}  // namespace

void check_can_store(std::string_view name, const Tensor& values) {
  if (!is_utf8(name)) {
    throw Error("Example", fmt::format("the feature name {} is not UTF-8.", in_quotes(name)));
  }
  if (values.dtype() == DType::uint64) check_fits_int64(name, values.values<std::uint64_t>());
  if (values.dtype() == DType::float64) check_fits_float32(name, values.values<double>());
}

void ExampleEncoder::add_feature(std::string_view name, const FeatureRun& run) {
  const FeatureMessage feature(run);
  feature.write(add_map_entry(features_, name, feature.size()));
}

void ExampleEncoder::add_feature_list(std::string_view name, std::span<const FeatureRun> steps) {
  const std::vector<FeatureMessage> features(steps.begin(), steps.end());
  std::size_t size = 0;
  for (const FeatureMessage& feature : features) size += field_size(feature.size());
  std::uint8_t* at = add_map_entry(feature_lists_, name, size);
  for (const FeatureMessage& feature : features) {
    at = feature.write(begin_field(1, feature.size(), at));
  }
}

void ExampleEncoder::finish(std::string& record) {
  record.clear();
  std::uint32_t number = 0;
  for (std::string* map : {&features_, &feature_lists_}) {
    ++number;
    if (!map->empty()) write_field(number, *map, grow(record, field_size(map->size())));
    map->clear();
  }
  if (record.size() > max_record_size) {
    throw Error("Example", "the features together are past the limit of 2 GiB.");
  }
}

}  // namespace headrace
