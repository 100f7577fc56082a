#pragma once

#include <cstdint>
#include <headrace/interpolation.hpp>
#include <headrace/tensor.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace::recordtool {

/// The size in proportion whose longer side is `side`.
image::Size with_longer_side(const image::Size& size, std::int64_t side);

/// A file of the same kind as `file`, whose upright `pixels` are given, with a longer side of
/// `side`. A photograph becomes JPEG. All else becomes PNG, and keeps its alpha, its 16 bits, or
/// its palette and indices. Unless a method is `chosen`, what may be a mask gets no new values.
///
/// It is stored the same way up, with the same EXIF orientation, since boxes and masks may lie on
/// the pixels as stored.
std::string shrunk_file(std::string_view file, const Tensor& pixels, std::int64_t side,
                        std::optional<Interpolation> chosen);

}  // namespace headrace::recordtool
