#pragma once

// The boxes of an op that moves pixels, and the fields that have a row for each.

#include <headrace/element.hpp>

#include "lib/image/move.hpp"
#include "ops/image/moved_fields.hpp"

namespace headrace {

/// Each throws Error unless a field of this type and shape can have that role.
void require_boxes(DType dtype, const Shape& shape);
void require_row_for_each_box(const Shape& shape, std::int64_t boxes);

/// Follows the move of an image of this size, and drops the boxes that leave it. Throws Error for a
/// box that was out of range.
void move_boxes(const MovedFields& fields, const image::Move& move, const image::Size& size,
                Element& row);

}  // namespace headrace
