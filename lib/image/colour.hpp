#pragma once

// Changing colours in place. These take a uint8 image of 1 or 3 channels, or a stack of such
// frames, which they treat one by one. All but adjust_hue give the very values that Pillow does.

#include <headrace/tensor.hpp>

namespace headrace::image {

/// A factor of 1 changes nothing. 0 gives, in turn: black, the image's mean grey, each pixel's grey
/// and a blurred image. Others, up to 100, lie between those or beyond.
void adjust_brightness(Tensor& image, float factor);
void adjust_contrast(Tensor& image, float factor);
void adjust_saturation(Tensor& image, float factor);
void adjust_sharpness(Tensor& image, float factor);

/// Turns each hue by a share of the colour wheel, from -0.5 to 0.5.
void adjust_hue(Tensor& image, float share);

/// Makes an image grey, with the channels that it has.
void remove_colour(Tensor& image);

/// Writes it in grey to another tensor, with 1 or 3 channels.
void to_grey(const Tensor& image, int channels, Tensor& out);

/// Keeps the highest bits of each value.
void posterize(Tensor& image, int bits);

/// Inverts the values that are at least `threshold`.
void solarize(Tensor& image, double threshold);

/// Stretches each channel to run from 0 to 255.
void autocontrast(Tensor& image);

/// Spreads each channel's values evenly.
void equalize(Tensor& image);

}  // namespace headrace::image
