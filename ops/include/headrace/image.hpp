#pragma once

// The options of Dataset's image ops. An image is a tensor of shape [height, width, channels], and
// any dimensions before those make a stack of frames.
//
// Every op that moves pixels makes one draw for all its images and frames, and for these fields:
//   masks    Of the images' size and any numeric type. They are sampled by nearest neighbour.
//   boxes    float32 [n, 4]: ymin, xmin, ymax and xmax in fractions of the image. They are clipped,
//            and one that leaves the image is dropped.
//   per_box  Each has a row for each box, and loses it with the box. It may also be a mask.

#include <concepts>
#include <cstdint>
#include <headrace/interpolation.hpp>
#include <headrace/tensor.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

/// One field, as in "image", or several, as in {"left", "right"}.
struct FieldNames {
  template <std::convertible_to<std::string_view> Text>
  FieldNames(const Text& name) : names{std::string(std::string_view(name))} {}
  FieldNames(std::initializer_list<std::string> list) : names(list) {}
  FieldNames(std::vector<std::string> list) : names(std::move(list)) {}

  std::vector<std::string> names;
};

struct DecodeImageOptions {
  /// 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for those of the file. Where that drops alpha,
  /// the image is composited on white.
  int channels = 0;

  /// Whether to turn the image upright, as its EXIF data says. If this is not given it is turned,
  /// unless a later op has boxes or masks: they may be for either way up, so that is an error.
  std::optional<bool> apply_orientation{};

  /// A larger image is an error, before any memory is taken for it.
  std::int64_t max_pixels = 250'000'000;

  /// Or uint16, which keeps all of a 16-bit PNG file, and multiplies 8-bit levels by 257.
  DType dtype = DType::uint8;

  /// For masks: one channel with a palette's indices, or with a grey file's numbers, unscaled.
  bool palette_indices = false;

  bool discard_alpha = false;  ///< As TensorFlow does, rather than composite it.

  std::int64_t height = 0;  ///< If given, these are in the schema, and any other size is an error.
  std::int64_t width = 0;
};

struct ResizeOptions {
  std::int64_t height = 0;  ///< Leave one of the two 0 to keep the aspect ratio.
  std::int64_t width = 0;

  /// Given instead of those two: the new length of whichever side is shorter.
  std::int64_t shorter_side = 0;

  /// With both height and width: the largest size within them that keeps the aspect ratio.
  bool preserve_aspect_ratio = false;

  bool antialias = true;  ///< When shrinking, let every pixel count, not just the nearest.
  Interpolation method = Interpolation::bilinear;

  /// After decode_image, lets a JPEG file decode at a half, a quarter or an eighth of its size, but
  /// never below the size asked for. That is faster, and changes the pixels a little.
  bool allow_reduced_decoding = false;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct ResizeAndCenterCropOptions {
  std::int64_t shorter_side = 0;  ///< Of the scaled image.
  std::int64_t height = 0;        ///< Of the result.
  std::int64_t width = 0;         ///< 0 for the same as the height.

  bool antialias = true;  ///< These three as in ResizeOptions.
  Interpolation method = Interpolation::bilinear;
  bool allow_reduced_decoding = false;

  double value = 0;  ///< These two as in PadImageOptions, for a crop larger than the scaled image.
  double mask_value = 0;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct RandomResizedCropOptions {
  std::int64_t height = 0;  ///< Of the result. Both are needed.
  std::int64_t width = 0;

  double min_area = 0.08;  ///< The crop's share of the image.
  double max_area = 1;

  double min_aspect_ratio = 3.0 / 4;  ///< The crop's width over its height.
  double max_aspect_ratio = 4.0 / 3;

  bool antialias = true;  ///< These three as in ResizeOptions.
  Interpolation method = Interpolation::bilinear;
  bool allow_reduced_decoding = false;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct ScaleJitterOptions {
  std::int64_t height = 0;  ///< Of the result. Both are needed.
  std::int64_t width = 0;

  double min_scale = 0.1;  ///< At 1, the image just fits within the result.
  double max_scale = 2;

  bool antialias = true;  ///< These three as in ResizeOptions.
  Interpolation method = Interpolation::bilinear;
  bool allow_reduced_decoding = false;

  double value = 0;  ///< These two as in PadImageOptions.
  double mask_value = 0;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

/// Each is drawn uniformly from its range. What is left empty does not happen.
struct RandomAffineOptions {
  /// The most either way, or the lowest and the highest. Positive is clockwise.
  std::vector<float> degrees{};

  /// The most across and the most down, either way, in fractions of the image. A draw is rounded to
  /// whole pixels.
  std::vector<float> translate{};

  std::vector<float> scale{};  ///< The lowest and the highest.

  /// Sideways, like `degrees`. Two more numbers are the range up and down.
  std::vector<float> shear{};

  Interpolation method = Interpolation::bilinear;

  double value = 0;  ///< These two as in PadImageOptions.
  double mask_value = 0;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct CropImageOptions {
  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct PadImageOptions {
  double value = 0;       ///< For every channel of the new pixels.
  double mask_value = 0;  ///< The same in masks, such as the class that a loss ignores.

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct FlipOptions {
  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct RandomFlipOptions {
  double probability = 0.5;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct NormalizeOptions {
  DType dtype = DType::float32;  ///< Or float16 or bfloat16, to which a float32 result is rounded.
};

}  // namespace headrace
