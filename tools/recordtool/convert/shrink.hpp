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

/// A smaller file of the same kind as `file`, whose upright `pixels` are given. A photograph
/// becomes JPEG. All else becomes PNG, and keeps its alpha, its 16 bits, or its palette and
/// indices. Unless a method is `chosen`, what may be a mask gets no new values.
std::string shrunk_file(std::string_view file, const Tensor& pixels, const image::Size& size,
                        std::optional<Interpolation> chosen);

}  // namespace headrace::recordtool
