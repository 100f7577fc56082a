#include "ops/sources/tfds_decoders.hpp"

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"
#include "ops/rows/add_step.hpp"
#include "record/tfds/tensor_bytes.hpp"

namespace headrace {
namespace {

using tfds_format::Leaf;

Schema with_tensors_decoded(const Schema& input, const std::string& name, const Leaf& leaf) {
  if (!input.known()) return {};
  std::vector<Field> fields = input.fields();
  Field& field = fields[&input[name] - input.fields().data()];
  field = {name, leaf.dtype, joined(field.shape, leaf.shape)};
  if (leaf.has_stored_shape()) std::erase(fields, input[shape_field_of(name)]);
  return Schema(std::move(fields));
}

FieldDecoder tensor_decoder(const Leaf& leaf) {
  const Word encoding{leaf.encoding == tfds_format::Encoding::zlib ? "zlib" : "bytes"};
  const Setting kind = Setting::List{encoding, leaf.dtype, leaf.shape, leaf.is_optional};
  const auto add = [=](const Dataset& rows, const std::string& field) {
    const auto change = [leaf, field, shapes = shape_field_of(field)](Element& row, Random&) {
      thread_local Tensor values;
      try {
        decode_tensors(leaf, row[field], leaf.has_stored_shape() ? &row[shapes] : nullptr, values);
      } catch (const Error& error) {
        throw Error(fmt::format("the feature {}: {}", in_quotes(leaf.name), error.reason()));
      }
      swap(row[field], values);
      if (leaf.has_stored_shape()) row.erase(shapes);
    };
    return add_step(rows,
                    {.name = "decode_tensor",
                     .arguments = {{"field", field}, unprinted("kind", kind)},
                     .schema = with_tensors_decoded(rows.schema(), field, leaf),
                     .trace = nullptr,
                     .change = change,
                     .only_field = leaf.has_stored_shape() ? std::nullopt : std::optional(field)});
  };
  return {
      .field = leaf.name, .kind = kind, .uses_shape_field = leaf.has_stored_shape(), .add = add};
}

/// Boxes and masks fit the pixels as they are stored, so TFDS turns no image upright. An image with
/// labels holds the numbers of classes, which in a palette are its indices.
FieldDecoder image_decoder(const Leaf& leaf, bool with_size) {
  const auto declared = [&](std::size_t axis) {
    return std::max<std::int64_t>(leaf.shape[axis], 0);
  };
  const bool holds_floats = leaf.dtype == DType::float32;
  const DecodeImageOptions options{.channels = holds_floats ? 4 : static_cast<int>(declared(2)),
                                   .apply_orientation = false,
                                   .dtype = holds_floats ? DType::uint8 : leaf.dtype,
                                   .palette_indices = !leaf.labels_file.empty() && declared(2) == 1,
                                   .discard_alpha = true,
                                   .height = with_size ? declared(0) : 0,
                                   .width = with_size ? declared(1) : 0};
  return {
      .field = leaf.name,
      .kind = Setting::List{Word{"image"}, options.channels, options.dtype, options.palette_indices,
                            options.height, options.width},
      .add = [options](const Dataset& rows,
                       const std::string& field) { return rows.decode_image(field, options); },
      .looser = with_size ? std::make_shared<FieldDecoder>(image_decoder(leaf, false)) : nullptr};
}

/// A float32 image has each pixel's four bytes as the channels of a PNG file.
Dataset floats_from_channels(const Dataset& rows, const std::string& field) {
  const auto infer = [](DType& dtype, Shape& shape) {
    dtype = DType::float32;
    shape[shape.rank() - 1] = 1;
  };
  const auto apply = [infer](Tensor& in, Tensor& out, Random&) {
    DType dtype = in.dtype();
    Shape shape = in.shape();
    infer(dtype, shape);
    out.reset(dtype, shape);
    std::ranges::copy(in.bytes(), out.bytes().begin());
  };
  return add_field_step(rows, field, {.name = "bitcast", .infer = infer, .apply = apply});
}

}  // namespace

std::vector<FieldDecoder> decoders_of(const Leaf& leaf) {
  if (leaf.encoding == tfds_format::Encoding::none) return {};
  if (leaf.encoding != tfds_format::Encoding::image) return {tensor_decoder(leaf)};
  std::vector<FieldDecoder> decoders{image_decoder(leaf, true)};
  if (leaf.dtype == DType::float32) {
    decoders.push_back({.field = leaf.name, .kind = Word{"floats"}, .add = floats_from_channels});
  }
  return decoders;
}

}  // namespace headrace
