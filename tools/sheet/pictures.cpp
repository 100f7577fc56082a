#include "sheet/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/layout.hpp"
#include "lib/image/resize.hpp"
#include "sheet/fields.hpp"

namespace headrace::sheet {
namespace {

constexpr std::int64_t most_frames = 8;

// Two dimensions are a grey image.
std::optional<image::Layout> layout_of_pixels(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (tensor.dtype() == DType::string || shape.rank() > 4) return std::nullopt;
  return image::layout_of(shape.rank() == 2 ? Shape{shape[0], shape[1], 1} : shape);
}

bool holds_images(const Tensor& tensor) {
  return holds_image_files(tensor) || layout_of_pixels(tensor);
}

std::vector<std::string> find_image_fields(const Element& row, const Options& options) {
  for (const std::string& name : options.images) {
    if (!holds_images(named_field(row, name))) refuse_field(row, name, "an image, or frames");
  }
  if (!options.images.empty()) return options.images;
  const auto is_image = [](const std::string& name, const Tensor& tensor) {
    const bool may_be_a_table = tensor.dtype() != DType::string && tensor.shape().rank() == 2;
    return holds_images(tensor) && (!may_be_a_table || name == "image");
  };
  const auto is_scene = [&](const std::string& name, const Tensor& tensor) {
    return is_image(name, tensor) && name != options.masks &&
           std::ranges::none_of(std::array{"mask", "segment", "depth"}, [&](const char* word) {
             return name.find(word) != std::string::npos;
           });
  };
  // Floats of an image's shape may be anything, such as a cloud of points.
  const auto is_scene_without_floats = [&](const std::string& name, const Tensor& tensor) {
    return is_scene(name, tensor) && !is_floating(tensor.dtype());
  };
  std::string name = find_field(row, {"image/encoded", "image", "video", "frames"}, is_scene);
  if (name.empty()) name = find_field(row, {""}, is_scene_without_floats);
  if (name.empty()) name = find_field(row, {""}, is_image);
  return name.empty() ? std::vector<std::string>() : std::vector{name};
}

std::int64_t count_frames(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return static_cast<std::int64_t>(tensor.size());
  if (tensor.size() == 0) return 0;
  return tensor.shape().rank() == 4 ? tensor.shape()[0] : 1;
}

// Grey is repeated, and alpha is left out.
template <class T>
Tensor rgb_of(std::span<const T> values, const image::Layout& layout) {
  const std::int64_t pixels = layout.size.height * layout.size.width;
  Tensor rgb;
  const std::span<T> out = rgb.reset<T>({layout.size.height, layout.size.width, 3});
  for (std::int64_t i = 0; i < 3 * pixels; ++i) {
    const std::int64_t channel = layout.channels < 3 ? 0 : i % 3;
    out[i] = values[layout.channels_first ? channel * pixels + i / 3
                                          : i / 3 * layout.channels + channel];
  }
  return rgb;
}

// What was normalised from 0 to 1 has a standard deviation below 1.
Tensor undo_normalizing(const Tensor& rgb, const Options& options) {
  const float white = std::ranges::max(options.stddev) < 1 ? 255 : 1;
  Tensor bytes(DType::uint8, rgb.shape());
  for (std::size_t i = 0; i < rgb.size(); ++i) {
    const float value = rgb.values<float>()[i] * options.stddev[i % 3 % options.stddev.size()] +
                        options.mean[i % 3 % options.mean.size()];
    bytes.values<std::uint8_t>()[i] =
        static_cast<std::uint8_t>(std::lround(std::clamp(value * white, 0.0F, 255.0F)));
  }
  return bytes;
}

Tensor rgb_frame(const Tensor& field, std::int64_t index, const Options& options) {
  Tensor frame;
  if (field.dtype() == DType::string) {
    image::decode(field.values<std::string>()[index], {.channels = 3}, frame);
    return frame;
  }
  const image::Layout layout = *layout_of_pixels(field);
  frame.reset(field.dtype(), {layout.size.height * layout.size.width * layout.channels});
  copy_row(field, index, frame);
  if (field.dtype() == DType::uint8)
    return rgb_of<std::uint8_t>(frame.values<std::uint8_t>(), layout);
  frame = rgb_of<float>(converted(frame, DType::float32).values<float>(), layout);
  std::ranges::replace_if(
      frame.values<float>(), [](float value) { return !std::isfinite(value); }, 0);
  return options.mean.empty() || options.stddev.empty() ? frame : undo_normalizing(frame, options);
}

Tensor shrunk_to_fit(Tensor rgb, const image::Size& room) {
  const image::Size whole = image::size_of_image(rgb.shape());
  if (whole.height <= room.height && whole.width <= room.width) return rgb;
  const image::Size size{
      std::min(room.height, image::scale_side(whole.height, whole.width, room.width)),
      std::min(room.width, image::scale_side(whole.width, whole.height, room.height))};
  Tensor shrunk;
  image::resize(rgb, {.size = whole}, size, true, shrunk);
  return shrunk;
}

}  // namespace

std::vector<Picture> find_pictures(const Element& row, const Options& options) {
  const std::vector<std::string> names = find_image_fields(row, options);
  std::vector<Picture> pictures;
  for (const std::string& name : names) {
    const std::int64_t count = count_frames(row[name]);
    const std::int64_t shown =
        std::min(count, std::max<std::int64_t>(most_frames / std::ssize(names), 1));
    for (std::int64_t i = 0; i < shown; ++i) {
      const std::int64_t frame = i * (count - 1) / std::max<std::int64_t>(shown - 1, 1);
      Tensor rgb = rgb_frame(row[name], frame, options);
      const image::Size size = image::size_of_image(rgb.shape());
      const image::Size room{largest_strip.height, largest_strip.width / shown};
      pictures.push_back({.size = size,
                          .pixels = shrunk_to_fit(std::move(rgb), room),
                          .frame = frame,
                          .frame_count = count});
    }
  }
  return pictures;
}

}  // namespace headrace::sheet
