#include "record/tfds/tensor_bytes.hpp"

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"
#include "record/compression/inflate.hpp"
#include "record/framing/frame.hpp"
#include "record/tfds/parser.hpp"

namespace headrace::tfds_format {
namespace {

void inflate_value(std::string_view stream, const Shape& shape, DType dtype, std::string& out) {
  const bool has_size = varying_dimensions(shape) == 0;
  const std::size_t most = has_size ? size_of(shape) * width_of(dtype) : max_record_size;
  if (most <= max_record_size) {
    if (inflate_at_most(stream, Compression::zlib, most, out)) return;
    if (has_size) throw Error(fmt::format("it inflates past {}{}.", dtype, shape));
  }
  throw Error("it would inflate past the limit of 2 GiB.");
}

Shape stored_shape(const Leaf& leaf, const Tensor& shapes, std::size_t number) {
  const std::size_t rank = leaf.shape.rank();
  const Shape shape(shapes.values<std::int64_t>().subspan(number * rank, rank));
  if (std::ranges::min(shape) < 0 || !may_match(shape, leaf.shape)) {
    throw Error(fmt::format("its stored shape is {}, which is no {}.", shape, leaf.shape));
  }
  return shape;
}

void decode_value(const Leaf& leaf, std::string_view bytes, const Shape& shape, Tensor& value) {
  std::string inflated;
  if (leaf.encoding == Encoding::zlib) {
    inflate_value(bytes, shape, leaf.dtype, inflated);
    bytes = inflated;
  }
  if (bytes.size() % width_of(leaf.dtype) != 0) {
    throw Error(fmt::format("its {} are no whole number of {}.", counted(std::ssize(bytes), "byte"),
                            leaf.dtype));
  }
  value.reset(leaf.dtype, {bytes.size() / width_of(leaf.dtype)});
  std::ranges::copy(std::as_bytes(std::span(bytes)), value.bytes().begin());
  if (leaf.dtype == DType::boolean) {
    for (std::byte& byte : value.bytes()) byte = std::min(byte, std::byte{1});
  }
  value.reshape(shape);
}

}  // namespace

void decode_tensors(const Leaf& leaf, const Tensor& strings, const Tensor* shapes, Tensor& out) {
  const Shape least = with_none_where_it_varies(leaf.shape);
  if (strings.size() == 0) out.reset(leaf.dtype, joined(strings.shape(), least));
  Tensor value;
  for (std::size_t i = 0; i < strings.size(); ++i) {
    const std::string& bytes = strings.values<std::string>()[i];
    if (bytes.empty() && leaf.is_optional) {
      value.reset(leaf.dtype, least);
      fill_with(absent_value(leaf.dtype), value, 0, value.size());
    } else {
      decode_value(leaf, bytes, shapes ? stored_shape(leaf, *shapes, i) : leaf.shape, value);
    }
    const Shape whole = joined(strings.shape(), value.shape());
    if (i == 0 && strings.size() > 1 &&
        size_of(whole) * width_of(leaf.dtype) > 4 * max_record_size) {
      throw Error(fmt::format("{}{} is past the limit of 8 GiB.", leaf.dtype, whole));
    }
    if (i == 0) out.reset(leaf.dtype, whole);
    if (whole != out.shape()) {
      throw Error(
          fmt::format("its value {} has the shape {}, unlike the first, so they cannot be "
                      "stacked. steps() gives one at a time.",
                      i, value.shape()));
    }
    copy_values(value, 0, value.size(), out, i * value.size());
  }
}

}  // namespace headrace::tfds_format
