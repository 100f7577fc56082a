#pragma once

#include <vector>

#include "ops/plan/late_decoding.hpp"
#include "record/tfds/features.hpp"

namespace headrace {

/// What makes values of a leaf's strings, in order. There are none if it has no Encoding.
std::vector<FieldDecoder> decoders_of(const tfds_format::Leaf& leaf);

}  // namespace headrace
