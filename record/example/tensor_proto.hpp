#pragma once

#include <cstddef>
#include <headrace/tensor.hpp>
#include <string_view>

namespace headrace {

/// Reads TensorFlow's TensorProto, as tf.io.serialize_tensor or tf.make_tensor_proto writes it. The
/// second may leave out values that repeat the last, and those may take up to `most_implied` bytes.
/// Throws Error, before taking memory for the shape, unless it is sound and holds `dtype`.
void parse_tensor_proto(std::string_view message, DType dtype, std::size_t most_implied,
                        Tensor& out);

}  // namespace headrace
