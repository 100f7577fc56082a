#include "sheet/masks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"
#include "sheet/fields.hpp"

namespace headrace::sheet {
namespace {

void decode_mask(std::string_view file, Tensor& mask) {
  try {
    image::decode(file, {.keep_16_bits = true, .palette_indices = true}, mask);
  } catch (const Error&) {
    image::decode(file, {}, mask);  // It is in colour, or else this fails too.
  }
}

/// A field as a list of masks of [height, width, channels].
class MaskList {
 public:
  /// A flat list of numbers, as older detection records have, is cut into masks of `image_size`.
  MaskList(const Tensor& field, const image::Size& image_size) : field_(field), size_(image_size) {
    const Shape& shape = field.shape();
    const std::size_t rank = shape.rank();
    if (field.dtype() == DType::string || rank < 2) return;
    const bool has_channels = rank > 2 && (shape[rank - 1] == 1 || shape[rank - 1] == 3);
    size_ = {shape[rank - 2 - has_channels], shape[rank - 1 - has_channels]};
    if (has_channels) channels_ = shape[rank - 1];
  }

  /// For files, it is the image's.
  const image::Size& size() const { return size_; }

  std::int64_t count() const {
    const auto values = static_cast<std::int64_t>(field_.size());
    if (field_.dtype() == DType::string || values == 0) return values;
    const std::int64_t length = size_.height * size_.width * channels_;
    return values % length == 0 ? values / length : 0;
  }

  Tensor operator[](std::int64_t index) const {
    Tensor mask;
    if (field_.dtype() == DType::string) {
      decode_mask(field_.values<std::string>()[index], mask);
    } else {
      mask.reset(field_.dtype(), {size_.height, size_.width, channels_});
      copy_row(field_, index, mask);
    }
    return mask;
  }

 private:
  const Tensor& field_;
  image::Size size_;
  std::int64_t channels_ = 1;
};

// A mask in colour has one number in its first three channels.
template <class T>
std::int32_t region_of(const T* pixel, std::int64_t channels) {
  double number = 0;
  for (std::int64_t channel = channels < 3 ? 0 : 2; channel >= 0; --channel) {
    number = 256 * number + static_cast<double>(pixel[channel]);
  }
  return number >= 0.5 ? static_cast<std::int32_t>(std::lround(std::min(number, 2e9))) : 0;
}

/// Marks the picture's pixels where the mask is not 0: with `object`, or else with its own values.
void mark_regions(const Tensor& mask, std::int32_t object, Picture& picture) {
  const image::Size from = image::size_of_image(mask.shape());
  const image::Size to = image::size_of_image(picture.pixels.shape());
  if (picture.regions.size() == 0) picture.regions = Tensor(DType::int32, {to.height, to.width});
  const std::span<std::int32_t> regions = picture.regions.values<std::int32_t>();
  const std::int64_t channels = mask.shape()[2];
  with_type(mask.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::same_as<T, std::string>) {
      const T* values = mask.values<T>().data();
      for (std::int64_t i = 0; i < std::ssize(regions); ++i) {
        const std::int64_t y = (2 * (i / to.width) + 1) * from.height / (2 * to.height);
        const std::int64_t x = (2 * (i % to.width) + 1) * from.width / (2 * to.width);
        const std::int32_t region = region_of(values + (y * from.width + x) * channels, channels);
        if (region != 0) regions[i] = object != 0 ? object : region;
      }
    }
  });
}

std::string find_mask_field(const Element& row, const Options& options, const image::Size& size) {
  const auto holds_masks = [&](const Tensor& tensor) {
    return tensor.dtype() == DType::string ? holds_image_files(tensor)
                                           : MaskList(tensor, size).count() > 0;
  };
  if (const std::string& name = options.masks; !name.empty()) {
    if (named_field(row, name).size() == 0 || holds_masks(row[name])) return name;
    refuse_field(row, name, "a mask, or a list of them");
  }
  return find_field(row, {"object/mask", "segmentation", "mask", "annotation"},
                    [&](const std::string& name, const Tensor& tensor) {
                      // Such a field as action_mask has nothing to do with the image.
                      const bool belongs = MaskList(tensor, size).size() == size ||
                                           name == "mask" || name == "masks";
                      return belongs && holds_masks(tensor) &&
                             std::ranges::count(options.images, name) == 0;
                    });
}

}  // namespace

void add_masks(const Element& row, const Options& options, Entry& entry) {
  if (entry.pictures.empty()) return;
  const std::string name = find_mask_field(row, options, entry.pictures[0].size);
  if (name.empty()) return;
  const MaskList masks(row[name], entry.pictures[0].size);
  const auto mark = [&](std::int64_t index, std::int32_t object, Picture& picture) {
    const Tensor mask = masks[index];
    const image::Size size = image::size_of_image(mask.shape());
    if (size == picture.size) return mark_regions(mask, object, picture);
    entry.fault = fmt::format("its mask is {} × {}", size.height, size.width);
  };
  for (Picture& picture : entry.pictures) {
    if (masks.count() == 1) {
      mark(0, 0, picture);
    } else if (masks.count() == picture.frame_count) {
      mark(picture.frame, 0, picture);
    } else {
      for (std::int32_t i = 0; i < masks.count(); ++i) mark(i, i + 1, picture);
    }
  }
}

}  // namespace headrace::sheet
