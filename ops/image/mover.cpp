#include "ops/image/mover.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/core/values.hpp"
#include "ops/image/about_field.hpp"
#include "ops/image/boxes.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

/// An empty list decodes to a stack without a size, and so goes with images of any.
bool has_frames(const Field& field) { return image::frames_in_stack(field.shape) != 0; }

void require_size(const Field& field, const image::Size& size, std::string_view kind) {
  const image::Size own = image::size_of_image(field.shape);
  if (!has_frames(field) || may_match({own.height, own.width}, {size.height, size.width})) return;
  throw Error(
      fmt::format("{} must have the first image's height and width, {}, but its shape is {}.", kind,
                  Shape{size.height, size.width}, field.shape));
}

void require_room_for(double fill, DType dtype) {
  if (fill == 0) return;
  Tensor converted;
  convert_values(fill, dtype, converted);
}

}  // namespace

Mover::Mover(std::shared_ptr<const Geometry> geometry, bool takes_batches,
             std::vector<std::optional<image::Decoding>> decodings)
    : geometry_(std::move(geometry)),
      names_(geometry_->fields.all()),
      images_(geometry_->fields.images.size()),
      masks_end_(images_ + geometry_->fields.masks.size()),
      sampling_(geometry_->sampling.value_or(image::Sampling())),
      takes_batches_(takes_batches),
      decodings_(std::move(decodings)) {
  decodings_.resize(images_);
}

image::Size Mover::check(std::span<const Field> fields) const {
  const std::span images = fields.first(images_);
  for (const Field& field : images) {
    about_field(field.name,
                [&] { image::require_frames(field.dtype, field.shape, takes_batches_); });
  }
  const auto first = std::ranges::find_if(images, has_frames);
  const image::Size size = image::size_of_image((first == images.end() ? images[0] : *first).shape);
  for (std::size_t i = 0; i < masks_end_; ++i) {
    about_field(names_[i],
                [&] { i < images_ ? check_image(fields[i], size) : check_mask(fields[i], size); });
  }
  if (masks_end_ == fields.size()) return size;

  const Field& boxes = fields[masks_end_];
  about_field(boxes.name, [&] { require_boxes(boxes.dtype, boxes.shape); });
  for (const std::string& name : geometry_->fields.per_box) {
    const Shape& shape = std::ranges::find(fields, name, &Field::name)->shape;
    about_field(name, [&] { require_row_for_each_box(shape, boxes.shape[0]); });
  }
  return size;
}

void Mover::check_image(const Field& field, const image::Size& size) const {
  if (geometry_->sampling && sampling_.method != Interpolation::nearest) {
    image::require_level_type(field.dtype);
  }
  const bool is_blank = has_frames(field) && std::ranges::count(field.shape, 0) > 0;
  if (is_blank && (geometry_->sampling || masks_end_ < names_.size())) {
    throw Error("an image with no pixels cannot be scaled, or have boxes.");
  }
  if (geometry_->coverage != Coverage::exact) require_size(field, size, "each image");
  require_room_for(geometry_->value, field.dtype);
  shape_after(field.shape, size);
}

void Mover::check_mask(const Field& field, const image::Size& size) const {
  const auto& per_box = geometry_->fields.per_box;
  if (field.shape.rank() < 4 && std::ranges::count(per_box, field.name) > 0) {
    throw Error(
        fmt::format("masks for each box are [n, height, width, channels], not {}.", field.shape));
  }
  if (field.dtype == DType::string || field.shape.rank() != 2) {
    image::require_frames(field.dtype, field.shape, takes_batches_);
  }
  require_size(field, size, "a mask");
  require_room_for(geometry_->mask_value, field.dtype);
}

Shape Mover::shape_after(const Shape& shape, const image::Size& size) const {
  const bool is_empty = image::frames_in_stack(shape) == 0;
  image::Size own =
      geometry_->coverage == Coverage::exact && !is_empty ? image::size_of_image(shape) : size;
  if (is_empty && (own.height == 0 || own.width == 0)) own = {Shape::varies, Shape::varies};
  return image::with_image_size(shape, geometry_->size_after(own));
}

Schema Mover::schema_after(const Schema& input) const {
  if (!input.known()) return {};
  std::vector<Field> moved;
  moved.reserve(names_.size());
  for (const std::string& name : names_) moved.push_back(input[name]);
  const image::Size size = check(moved);

  std::vector<Field> fields = input.fields();
  const auto shape_of = [&](const std::string& name) -> Shape& {
    return fields[&input[name] - input.fields().data()].shape;
  };
  for (const std::string& name : std::span(names_).first(masks_end_)) {
    shape_of(name) = shape_after(shape_of(name), size);
  }
  if (masks_end_ < names_.size()) {
    Shape& boxes = shape_of(names_[masks_end_]);
    boxes[1] = 4;
    if (geometry_->coverage == Coverage::part) {
      boxes[0] = Shape::varies;
      for (const std::string& name : geometry_->fields.per_box) shape_of(name)[0] = Shape::varies;
    }
  }
  return Schema(std::move(fields));
}

void Mover::move(Element& row, Random& random, const AsEarlierOp& as_earlier_op) const {
  std::vector<std::optional<image::EncodedFrames>> encoded(images_);
  std::vector<Field> fields;
  fields.reserve(names_.size());
  for (const std::string& name : names_) {
    const std::size_t i = fields.size();
    const Tensor& tensor = row[name];
    Field& field = fields.emplace_back(Field{name, tensor.dtype(), tensor.shape()});
    if (i >= images_ || !decodings_[i]) continue;
    as_earlier_op("decode_image", [&] { encoded[i].emplace(tensor, *decodings_[i]); });
    field.dtype = encoded[i]->dtype();
    field.shape = encoded[i]->shape();
  }
  const image::Size size = check(fields);

  // Boxes go first, so that the masks of those that leave are never moved.
  if (masks_end_ < names_.size() && size.height > 0 && size.width > 0) {
    move_boxes(geometry_->fields, choose(size, random), size, row);
  }
  for (std::size_t i = 0; i < masks_end_; ++i) {
    Tensor& tensor = row[names_[i]];
    if (!has_frames(fields[i])) {
      Shape shape = shape_after(fields[i].shape, size);
      for (std::size_t axis = 0; axis < shape.rank(); ++axis)
        shape[axis] = std::max<std::int64_t>(shape[axis], 0);
      tensor.reset(fields[i].dtype, shape);
      continue;
    }
    const image::Move move = choose(image::size_of_image(fields[i].shape), random);
    if (i < images_ && encoded[i]) {
      decode_and_move(*encoded[i], move, as_earlier_op, tensor);
    } else {
      move_field(move, i >= images_, tensor);
    }
  }
}

image::Move Mover::choose(const image::Size& size, Random random) const {
  const image::Move move = geometry_->choose(size, random);
  const auto* scaling = std::get_if<image::Scaling>(&move);
  if (scaling && geometry_->sampling) image::check_pixel_count(scaling->scaled);
  return move;
}

void Mover::move_field(const image::Move& move, bool is_mask, Tensor& pixels) const {
  thread_local Tensor spare;
  const image::Excerpt whole{.box = {.size = image::size_of_image(pixels.shape())}};
  if (is_mask) {
    image::move_pixels(move, whole, {Interpolation::nearest}, geometry_->mask_value, pixels, spare);
  } else {
    image::move_pixels(move, whole, sampling_, geometry_->value, pixels, spare);
  }
}

void Mover::decode_and_move(image::EncodedFrames& frames, const image::Move& move,
                            const AsEarlierOp& as_earlier_op, Tensor& out) const {
  thread_local Tensor decoded;
  image::Excerpt excerpt;
  as_earlier_op("decode_image", [&] {
    const int wanted = geometry_->allow_reduced_decoding ? image::spare_factor_of(move) : 1;
    excerpt = image::excerpt_for(move, image::size_of_image(frames.shape()), sampling_,
                                 frames.reduction_up_to(wanted));
    frames.decode(excerpt, decoded);
  });
  image::move_pixels(move, excerpt, sampling_, geometry_->value, decoded, out);
  swap(decoded, out);
}

}  // namespace headrace
