#pragma once

#include <headrace/dataset.hpp>
#include <optional>
#include <string>

#include "lib/image/codec.hpp"
#include "ops/plan/arguments.hpp"

namespace headrace {

/// A chain whose schema has a field as pixels, while its rows still have the files.
struct PutOffDecoding {
  Dataset dataset;
  image::Decoding decoding;  ///< What the next op must do about that.
};

/// If the field comes from decode_image(), and any ops since only pick or rename fields or change
/// another one. That op then prints with `part`, which says how much will be decoded.
std::optional<PutOffDecoding> put_off_decoding(const Dataset& dataset, const std::string& field,
                                               const Word& part);

}  // namespace headrace
