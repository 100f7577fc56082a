#include "lib/image/rearrange.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "lib/image/kernels.hpp"
#include "lib/image/pixel_bytes.hpp"

namespace headrace::image {
namespace {

// A way to step through memory.
struct Axis {
  std::int64_t size = 1;
  std::int64_t stride = 0;  // In bytes; negative to go backwards.
};

template <class Bytes>
void gather_cells(const std::byte* from, Axis rows, Axis columns, Bytes bytes, std::byte* to) {
  // Reading down columns, a narrow band keeps the source's cache lines in use from row to row.
  const std::int64_t band = std::abs(columns.stride) > std::abs(rows.stride) ? 64 : columns.size;
  for (std::int64_t first = 0; first < columns.size; first += band) {
    const std::int64_t end = std::min(first + band, columns.size);
    for (std::int64_t y = 0; y < rows.size; ++y) {
      const std::byte* source = from + y * rows.stride;
      std::byte* target = to + y * columns.size * bytes;
#pragma GCC unroll 4
      for (std::int64_t x = first; x < end; ++x) {
        std::memcpy(target + x * bytes, source + x * columns.stride, bytes);
      }
    }
  }
}

// Packs a grid of cells, each of `bytes` bytes, densely into `to`.
void gather_grid(const std::byte* from, Axis rows, Axis columns, std::int64_t bytes,
                 std::byte* to) {
  if (columns.stride == bytes) {
    gather_cells(from, {}, rows, columns.size * bytes, to);
  } else if (bytes == 1 && rows.size == 3 && rows.stride == 1 && columns.stride == 3) {
    split_rgb(reinterpret_cast<const std::uint8_t*>(from), columns.size,
              reinterpret_cast<std::uint8_t*>(to));
  } else if (bytes == 3 && columns.stride == -bytes) {
    for (std::int64_t y = 0; y < rows.size; ++y) {
      const std::byte* row = from + y * rows.stride - (columns.size - 1) * bytes;
      mirror_rgb(reinterpret_cast<const std::uint8_t*>(row), columns.size,
                 reinterpret_cast<std::uint8_t*>(to + y * columns.size * bytes));
    }
  } else {
    with_pixel_bytes(bytes, [&](auto size) { gather_cells(from, rows, columns, size, to); });
  }
}

// The same for two or more axes. Returns the end of what it wrote.
std::byte* gather_axes(const std::byte* from, std::span<const Axis> axes, std::int64_t bytes,
                       std::byte* to) {
  if (axes.size() == 2) {
    gather_grid(from, axes[0], axes[1], bytes, to);
    return to + axes[0].size * axes[1].size * bytes;
  }
  for (std::int64_t i = 0; i < axes[0].size; ++i) {
    to = gather_axes(from + i * axes[0].stride, axes.subspan(1), bytes, to);
  }
  return to;
}

// Copies the part of `box` that lies within the image to its place in `out`.
void copy_overlap(const Tensor& image, const Box& box, Tensor& out) {
  const Size size = size_of_image(image.shape());
  const std::int64_t pixel = pixel_bytes_of(image);
  const std::int64_t left = std::max<std::int64_t>(box.left, 0);
  const std::int64_t bytes = (std::min(box.left + box.size.width, size.width) - left) * pixel;
  if (bytes <= 0) return;
  const std::int64_t bottom = std::min(box.top + box.size.height, size.height);
  for_each_frame(image, out, [&](const std::byte* from, std::byte* to) {
    for (std::int64_t y = std::max<std::int64_t>(box.top, 0); y < bottom; ++y) {
      std::memcpy(to + ((y - box.top) * box.size.width + left - box.left) * pixel,
                  from + (y * size.width + left) * pixel, bytes);
    }
  });
}

}  // namespace

void turn(const Tensor& image, const Turn& how, Tensor& out) {
  const auto [height, width] = size_of_image(image.shape());
  const std::int64_t pixel = pixel_bytes_of(image);
  Axis rows{height, how.up_down ? -width * pixel : width * pixel};
  Axis columns{width, how.left_right ? -pixel : pixel};
  const std::int64_t top = how.up_down ? height - 1 : 0;
  const std::int64_t left = how.left_right ? width - 1 : 0;
  if (how.transpose) std::swap(rows, columns);
  out.reset(image.dtype(), with_image_size(image.shape(), {rows.size, columns.size}));
  for_each_frame(image, out, [&](const std::byte* from, std::byte* to) {
    gather_grid(from + (top * width + left) * pixel, rows, columns, pixel, to);
  });
}

void crop(const Tensor& image, const Box& box, Tensor& out) {
  out.reset(image.dtype(), with_image_size(image.shape(), box.size));
  copy_overlap(image, box, out);
}

void crop_or_pad(const Tensor& image, const Box& box, const Tensor& fill, Tensor& out) {
  with_type(image.dtype(), [&]<class T>(std::type_identity<T>) {
    std::ranges::fill(out.reset<T>(with_image_size(image.shape(), box.size)), fill.item<T>());
  });
  copy_overlap(image, box, out);
}

void permute_axes(const Tensor& tensor, std::span<const std::size_t> order, Tensor& out) {
  std::array<Axis, Shape::max_rank> stored;
  auto bytes = static_cast<std::int64_t>(width_of(tensor.dtype()));
  for (std::int64_t stride = bytes, axis = std::ssize(order) - 1; axis >= 0; --axis) {
    stored[axis] = {tensor.shape()[axis], stride};
    stride *= stored[axis].size;
  }

  Shape shape = tensor.shape();
  std::array<Axis, Shape::max_rank> axes;
  for (std::size_t i = 0; i < order.size(); ++i) {
    axes[i] = stored[order[i]];
    shape[i] = axes[i].size;
  }
  out.reset(tensor.dtype(), shape);
  if (out.size() == 0) return;

  // The last axes move as one cell for as long as they stay in place.
  std::size_t rank = order.size();
  for (; rank > 2 && order[rank - 1] == rank - 1; --rank) bytes *= axes[rank - 1].size;
  // The last two are walked as one if one runs on where the other ends, as rows and columns do in a
  // plane.
  for (; rank > 2 && order[rank - 2] + 1 == order[rank - 1]; --rank) {
    axes[rank - 2] = {axes[rank - 2].size * axes[rank - 1].size, axes[rank - 1].stride};
  }
  gather_axes(tensor.bytes().data(), std::span(axes).first(std::max<std::size_t>(rank, 2)), bytes,
              out.bytes().data());
}

}  // namespace headrace::image
