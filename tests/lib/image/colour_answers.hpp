#pragma once

// torchvision's results, from colour_answers.json. Each is found by a JSON pointer.

#include <cstdint>
#include <headrace/tensor.hpp>
#include <span>
#include <string>

#include "lib/image/image.hpp"

namespace headrace::testing {

/// The image that the answers were made from.
Tensor colour_picture(std::int64_t height, std::int64_t width, std::int64_t channels = 3);

std::uint32_t pixels_checksum(const Tensor& image);
std::uint32_t colour_checksum(const std::string& pointer);

/// Of colour_picture(5, 11).
Tensor colour_answer(const std::string& pointer);

/// Checks that the draws are spread as torchvision's are, within four standard errors at each
/// decile.
void check_spread(std::span<const double> draws, const std::string& pointer);

/// The same for the place and size of boxes, in an image 24 high and 40 wide.
void check_spread(std::span<const image::Box> boxes, const std::string& pointer);

/// What encloses the values that are not 0, in one uint8 plane of that size. All 0 if there are
/// none.
image::Box marked_box(std::span<const std::uint8_t> plane);

}  // namespace headrace::testing
