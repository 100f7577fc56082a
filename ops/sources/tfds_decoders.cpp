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
FieldDecoder image_decoder(const Leaf& leaf) {
  const bool holds_floats = leaf.dtype == DType::float32;
  const DecodeImageOptions options{
      .channels = holds_floats ? 4 : static_cast<int>(std::max<std::int64_t>(leaf.shape[2], 0)),
      .apply_orientation = false,
      .dtype = holds_floats ? DType::uint8 : leaf.dtype,
      .palette_indices = !leaf.labels_file.empty() && leaf.shape[2] == 1,
      .discard_alpha = true};
  return {.field = leaf.name,
          .kind = Setting::List{Word{"image"}, options.channels, options.dtype,
                                options.palette_indices},
          .add = [options](const Dataset& rows, const std::string& field) {
            return rows.decode_image(field, options);
          }};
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

/// Puts an image's declared size in a shape where that is not known, or there is no frame to tell.
Shape with_declared_size(Shape shape, const Shape& declared) {
  const bool has_no_frames = std::count(shape.begin(), shape.end() - 3, 0) > 0;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::int64_t& size = shape[shape.rank() - 3 + axis];
    if (declared[axis] == Shape::varies || size == declared[axis]) continue;
    if (size != Shape::varies && !has_no_frames) {
      throw Error(fmt::format("features.json gives its images the shape {}, but it is {}.",
                              declared, shape));
    }
    size = declared[axis];
  }
  return shape;
}

FieldDecoder size_checker(const Leaf& leaf) {
  const FieldStep step{
      .name = "ensure_shape",
      .arguments = {{"shape", leaf.shape}},
      .infer = [size = leaf.shape](DType&,
                                   Shape& shape) { shape = with_declared_size(shape, size); },
      .apply =
          [size = leaf.shape](Tensor& in, Tensor& out, Random&) {
            in.reshape(with_declared_size(in.shape(), size));
            swap(in, out);
          }};
  return {.field = leaf.name,
          .kind = leaf.shape,
          .only_checks = true,
          .add = [step](const Dataset& rows, const std::string& field) {
            return add_field_step(rows, field, step);
          }};
}

}  // namespace

std::vector<FieldDecoder> decoders_of(const Leaf& leaf) {
  if (leaf.encoding == tfds_format::Encoding::none) return {};
  if (leaf.encoding != tfds_format::Encoding::image) return {tensor_decoder(leaf)};
  std::vector<FieldDecoder> decoders{image_decoder(leaf)};
  if (leaf.dtype == DType::float32) {
    decoders.push_back({.field = leaf.name, .kind = Word{"floats"}, .add = floats_from_channels});
  }
  if (leaf.shape[0] != Shape::varies || leaf.shape[1] != Shape::varies) {
    decoders.push_back(size_checker(leaf));
  }
  return decoders;
}

}  // namespace headrace
