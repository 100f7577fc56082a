#include "ops/image/boxes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

bool is_in_range(const image::Bounds& box) {
  constexpr float rounding = 1e-5F;  // As from adding a width to a left edge, and dividing.
  const auto is_ordered = [](float low, float high) {
    return low >= -rounding && low <= high && high <= 1 + rounding;
  };
  return is_ordered(box[0], box[2]) && is_ordered(box[1], box[3]);
}

void keep_rows(Tensor& tensor, std::span<const std::int64_t> kept) {
  Shape shape = tensor.shape();
  const auto length = static_cast<std::int64_t>(tensor.size()) / shape[0];
  shape[0] = std::ssize(kept);
  Tensor result;
  with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    T* to = result.reset<T>(shape).data();
    for (const std::int64_t index : kept) {
      T* const from = tensor.values<T>().data() + index * length;
      to = std::move(from, from + length, to);
    }
  });
  swap(tensor, result);
}

}  // namespace

void require_boxes(DType dtype, const Shape& shape) {
  if (dtype == DType::float32 && may_match(shape, {Shape::varies, 4})) return;
  throw Error(
      fmt::format("boxes are float32[n, 4], not {}{}. stack() makes them of ymin, xmin, "
                  "ymax and xmax, and reshape() of a flat list.",
                  dtype, shape));
}

void require_row_for_each_box(const Shape& shape, std::int64_t boxes) {
  if (shape.rank() > 0 && may_match({shape[0]}, {boxes})) return;
  throw Error(
      fmt::format("a per_box field has a row for each box, but its shape is {} and that of "
                  "the boxes is {}.",
                  shape, Shape{boxes, 4}));
}

void move_boxes(const MovedFields& fields, const image::Move& move, const image::Size& size,
                Element& row) {
  Tensor& boxes = row[fields.boxes];
  const std::int64_t count = boxes.shape()[0];
  thread_local std::vector<std::int64_t> kept;
  kept.clear();
  for (std::int64_t i = 0; i < count; ++i) {
    const std::span values = boxes.values<float>().subspan(4 * i, 4);
    const image::Bounds before{values[0], values[1], values[2], values[3]};
    if (!is_in_range(before)) {
      throw Error(
          fmt::format("{}: box {} is {}, which is out of range. A box is ymin, xmin, ymax "
                      "and xmax, in fractions of the image from 0 to 1.",
                      in_quotes(fields.boxes), i, before));
    }
    if (const auto after = image::move_bounds(move, size, before)) {
      std::ranges::copy(*after, values.begin());
      kept.push_back(i);
    }
  }
  if (std::ssize(kept) == count) return;
  keep_rows(boxes, kept);
  for (const std::string& name : fields.per_box) keep_rows(row[name], kept);
}

}  // namespace headrace
