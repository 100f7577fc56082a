#pragma once

#include "record/tfds/features.hpp"

namespace headrace::tfds_format {

/// Decodes strings that each hold one value of a leaf whose Encoding is bytes or zlib. The result
/// has the strings' dimensions, and then a value's. `shapes` has the stored ones, if there are any.
/// Throws Error for bytes that do not fit, and never inflates more than fit.
void decode_tensors(const Leaf& leaf, const Tensor& strings, const Tensor* shapes, Tensor& out);

}  // namespace headrace::tfds_format
