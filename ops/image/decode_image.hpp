#pragma once

#include <functional>
#include <headrace/dataset.hpp>
#include <optional>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace {

using DrawBox = std::function<image::Box(const image::Size& whole, Random& random)>;

/// If the dataset's last op decodes this field, the same dataset decoding only a box of each image.
/// That op then gets the draws that a random op after it would have had.
std::optional<Dataset> decoding_only_a_box(const Dataset& decoded, std::string_view field,
                                           const DrawBox& draw);

}  // namespace headrace
