#pragma once

#include <string>

#include "lib/image/codec.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

/// The details of decode_image().
struct DecodesImage {
  std::string field;
  image::Decoding decoding;
};

/// That step, with all but its `apply`.
FieldStep describe_decoding(const image::Decoding& decoding);

}  // namespace headrace
