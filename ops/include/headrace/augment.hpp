#pragma once

// The options of Dataset's ops that change colours, and of those that mix the rows of a batch. The
// defaults are torchvision's. Each op makes one draw for all its images and all their frames.

#include <cstdint>
#include <headrace/interpolation.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// How far to go either way from no change, as in 0.4, or a range, as in {0.5, 1.2}.
struct Jitter {
  Jitter(double most) : spread(most) {}
  Jitter(double low, double high) : range({low, high}) {}

  double spread = 0;
  std::optional<std::pair<double, double>> range{};
};

struct ColorJitterOptions {
  Jitter brightness = 0;  ///< These three are factors, around 1.
  Jitter contrast = 0;
  Jitter saturation = 0;
  Jitter hue = 0;  ///< A share of the colour wheel, around 0 and within 0.5 of it.

  double probability = 1;  ///< That a row is changed at all.
};

struct RandAugmentOptions {
  int num_ops = 2;
  int magnitude = 9;  ///< From 0, and below the next.
  int num_magnitude_bins = 31;

  double probability = 1;  ///< That each op which is drawn is also applied.

  Interpolation method = Interpolation::nearest;

  double value = 0;  ///< These and the rest as in PadImageOptions.
  double mask_value = 0;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

/// As in RandAugmentOptions.
struct TrivialAugmentOptions {
  int num_magnitude_bins = 31;
  Interpolation method = Interpolation::nearest;

  double value = 0;
  double mask_value = 0;

  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

struct GrayscaleOptions {
  int channels = 1;  ///< Or 3, which are equal.
};

struct RandomGrayscaleOptions {
  double probability = 0.1;
};

struct GaussianBlurOptions {
  int kernel_size = 0;  ///< Odd, or 0 for as wide as sigma needs.

  double min_sigma = 0.1;  ///< In pixels.
  double max_sigma = 2;

  double probability = 1;
};

struct RandomSolarizeOptions {
  double threshold = 128;  ///< The lowest value that is inverted.
  double probability = 0.5;
};

struct RandomErasingOptions {
  double probability = 0.5;

  double min_area = 0.02;  ///< The rectangle's share of the image.
  double max_area = 0.33;

  double min_aspect_ratio = 0.3;  ///< Its height over its width.
  double max_aspect_ratio = 3.3;

  std::vector<float> value = {0};  ///< One number, or one for each channel.
  bool noise = false;              ///< In place of that, values of mean 0 and standard deviation 1.

  /// Without it, the channels are last if that makes 4 at most, and else first if that does.
  std::optional<bool> channels_first{};
};

struct MixupOptions {
  /// The share that a row keeps of itself is drawn from Beta(alpha, alpha).
  double alpha = 1;

  double probability = 1;      ///< That a batch is mixed. Its labels become shares in any case.
  double label_smoothing = 0;  ///< The share of each label that is spread over all classes.
};

struct CutmixOptions {
  double alpha = 1;  ///< These three as in MixupOptions.
  double probability = 1;
  double label_smoothing = 0;

  std::optional<bool> channels_first{};  ///< As in RandomErasingOptions.
};

/// The first three are DeiT's.
struct MixupOrCutmixOptions {
  double mixup_alpha = 0.8;
  double cutmix_alpha = 1;
  double cutmix_probability = 0.5;  ///< That a batch which is mixed gets cutmix.

  double probability = 1;  ///< These three as in CutmixOptions.
  double label_smoothing = 0;
  std::optional<bool> channels_first{};
};

}  // namespace headrace
