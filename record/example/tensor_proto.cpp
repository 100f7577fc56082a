#include "record/example/tensor_proto.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"
#include "record/example/varints.hpp"
#include "record/example/wire.hpp"

namespace headrace {
namespace {

/// A type as tensor.proto and types.proto have it.
struct ProtoType {
  DType dtype;
  std::uint64_t number;
  std::uint32_t list_field;  // The one that lists its values, where there is no tensor_content.
  wire::Type unpacked = wire::Type::varint;
};

constexpr std::array<ProtoType, dtype_count> proto_types{{
    {DType::float32, 1, 5, wire::Type::fixed32},
    {DType::float64, 2, 6, wire::Type::fixed64},
    {DType::int32, 3, 7},
    {DType::uint8, 4, 7},
    {DType::int16, 5, 7},
    {DType::int8, 6, 7},
    {DType::string, 7, 8, wire::Type::length},
    {DType::int64, 9, 10},
    {DType::boolean, 10, 11},
    {DType::bfloat16, 14, 13},
    {DType::uint16, 17, 7},
    {DType::float16, 19, 13},
    {DType::uint32, 22, 16},
    {DType::uint64, 23, 17},
}};

constexpr std::uint32_t dtype_tag = wire::tag(1, wire::Type::varint);
constexpr std::uint32_t shape_tag = wire::tag(2, wire::Type::length);
constexpr std::uint32_t content_tag = wire::tag(4, wire::Type::length);
constexpr std::uint32_t dimension_tag = wire::tag(2, wire::Type::length);
constexpr std::uint32_t unknown_rank_tag = wire::tag(3, wire::Type::varint);
constexpr std::uint32_t size_tag = wire::tag(1, wire::Type::varint);

/// A message's fields, still encoded.
struct ProtoParts {
  std::uint64_t type_number = 0;
  Shape shape;
  std::string_view content;
  std::vector<std::string_view> listed;  // Strings, or runs of numbers.
};

std::uint64_t varint_in(std::string_view bytes) {
  const char* at = bytes.data();
  return wire::read_varint(at, at + bytes.size(), 10);
}

void append_dimensions(std::string_view message, Shape& shape) {
  for (wire::Fields fields(message); fields.next();) {
    if (fields.tag() == unknown_rank_tag && varint_in(fields.bytes()) != 0) {
      throw Error("the tensor's shape is not known.");
    }
    if (fields.tag() != dimension_tag) continue;
    std::uint64_t size = 0;
    for (wire::Fields parts(fields.bytes()); parts.next();) {
      if (parts.tag() == size_tag) size = varint_in(parts.bytes());
    }
    shape = with_last(shape, static_cast<std::int64_t>(size));
  }
}

ProtoParts take_apart(std::string_view message, const ProtoType& type) {
  ProtoParts parts;
  for (wire::Fields fields(message); fields.next();) {
    const std::uint32_t tag = fields.tag();
    if (tag == dtype_tag) parts.type_number = varint_in(fields.bytes());
    if (tag == shape_tag) append_dimensions(fields.bytes(), parts.shape);
    if (tag == content_tag) parts.content = fields.bytes();
    if (tag == wire::tag(type.list_field, wire::Type::length) ||
        tag == wire::tag(type.list_field, type.unpacked)) {
      parts.listed.push_back(fields.bytes());
    }
  }
  if (parts.type_number == type.number) return parts;
  if (parts.type_number == 0) throw wire::Malformed();
  const auto* other = std::ranges::find(proto_types, parts.type_number, &ProtoType::number);
  if (other != proto_types.end()) {
    throw Error(fmt::format("the tensor holds {}, not {}.", other->dtype, type.dtype));
  }
  throw Error(
      fmt::format("the tensor holds TensorFlow's type {}, not {}.", parts.type_number, type.dtype));
}

[[noreturn]] void refuse_content(const ProtoParts& parts, DType dtype) {
  throw Error(fmt::format("the tensor's content of {} is no {}{}.",
                          counted(std::ssize(parts.content), "byte"), dtype, parts.shape));
}

void read_content(const ProtoParts& parts, DType dtype, Tensor& out) {
  const auto is_no_truth = [](char byte) { return byte != 0 && byte != 1; };
  if (parts.content.size() != size_of(parts.shape) * width_of(dtype) ||
      (dtype == DType::boolean && std::ranges::any_of(parts.content, is_no_truth))) {
    refuse_content(parts, dtype);
  }
  out.reset(dtype, parts.shape);
  std::ranges::copy(std::as_bytes(std::span(parts.content)), out.bytes().begin());
}

/// That is all their lengths, and then all their bytes.
void read_string_content(const ProtoParts& parts, Tensor& out) {
  if (size_of(parts.shape) > parts.content.size()) refuse_content(parts, DType::string);
  const char* at = parts.content.data();
  const char* const end = at + parts.content.size();
  std::vector<std::uint64_t> lengths(size_of(parts.shape));
  for (std::uint64_t& length : lengths) length = wire::read_varint(at, end, 5);
  std::string_view rest(at, end);
  std::string* string = out.reset<std::string>(parts.shape).data();
  for (const std::uint64_t length : lengths) {
    if (length > rest.size()) refuse_content(parts, DType::string);
    refill(*string++, rest.substr(0, length));
    rest.remove_prefix(length);
  }
  if (!rest.empty()) refuse_content(parts, DType::string);
}

Tensor with_same_bits(const Tensor& bits, DType dtype) {
  Tensor values(dtype, bits.shape());
  std::ranges::copy(bits.bytes(), values.bytes().begin());
  return values;
}

Tensor listed_floats(std::span<const std::string_view> runs, DType dtype) {
  std::size_t bytes = 0;
  for (const std::string_view run : runs) {
    if (run.size() % width_of(dtype) != 0) throw wire::Malformed();
    bytes += run.size();
  }
  Tensor values(dtype, {bytes / width_of(dtype)});
  auto to = values.bytes().begin();
  for (const std::string_view run : runs)
    to = std::ranges::copy(std::as_bytes(std::span(run)), to).out;
  return values;
}

Tensor listed_varints(std::span<const std::string_view> runs, DType dtype) {
  std::size_t count = 0;
  for (const std::string_view run : runs) count += wire::count_varints(run);
  Tensor integers(DType::int64, {count});
  std::span<std::int64_t> room = integers.values<std::int64_t>();
  for (const std::string_view run : runs) room = room.subspan(wire::decode_varints(run, room));
  if (dtype == DType::uint64) return with_same_bits(integers, dtype);
  Tensor values;
  convert_values(integers, is_floating(dtype) ? DType::uint16 : dtype, values);
  return is_floating(dtype) ? with_same_bits(values, dtype) : values;
}

Tensor listed_values(const ProtoParts& parts, const ProtoType& type) {
  if (type.unpacked == wire::Type::varint) return listed_varints(parts.listed, type.dtype);
  if (type.dtype != DType::string) return listed_floats(parts.listed, type.dtype);
  Tensor strings(DType::string, {parts.listed.size()});
  std::ranges::copy(parts.listed, strings.values<std::string>().begin());
  return strings;
}

void read_listed(const ProtoParts& parts, const ProtoType& type, std::size_t most_implied,
                 Tensor& out) {
  const std::size_t size = size_of(parts.shape);
  Tensor listed = listed_values(parts, type);
  const std::size_t count = listed.size();
  if (count == size) {
    listed.reshape(parts.shape);
    return swap(listed, out);
  }
  Tensor last(type.dtype, {});
  if (count > 0) copy_values(listed, count - 1, 1, last, 0);
  const std::size_t each =
      width_of(type.dtype) + (type.dtype == DType::string ? last.item<std::string>().size() : 0);
  if (count > size || size - count > most_implied / each) {
    throw Error(fmt::format("the tensor has {} for the shape {}.{}",
                            counted(static_cast<std::int64_t>(count), "value"), parts.shape,
                            count > size
                                ? ""
                                : fmt::format(" Repeating the last would pass the limit of {}.",
                                              as_size(static_cast<std::int64_t>(most_implied)))));
  }
  out.reset(type.dtype, parts.shape);
  copy_values(listed, 0, count, out, 0);
  fill_with(last, out, count, size - count);
}

}  // namespace

void parse_tensor_proto(std::string_view message, DType dtype, std::size_t most_implied,
                        Tensor& out) try {
  const ProtoType& type = *std::ranges::find(proto_types, dtype, &ProtoType::dtype);
  const ProtoParts parts = take_apart(message, type);
  if (parts.content.empty()) return read_listed(parts, type, most_implied, out);
  dtype == DType::string ? read_string_content(parts, out) : read_content(parts, dtype, out);
} catch (const wire::Malformed&) {
  throw Error(
      "these bytes are not a TensorProto, as tf.io.serialize_tensor writes. For bare values "
      "there is decode_raw.");
}

}  // namespace headrace
