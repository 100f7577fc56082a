#pragma once

#include <headrace/image.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ops/plan/arguments.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {

/// The fields that one op moves together, as headrace/image.hpp describes them.
struct MovedFields {
  template <class Options>
  static MovedFields of(const FieldNames& images, const Options& options) {
    return {images.names, options.masks, options.boxes, options.per_box};
  }

  /// Throws Error unless there is an image, and each field has one role.
  void check(std::string_view op) const;

  /// Each of them once.
  std::vector<std::string> all() const;

  /// Puts the images before an op's own arguments, and the others after them.
  Arguments around(Arguments arguments) const;

  std::vector<std::string> images{};
  std::vector<std::string> masks{};
  std::string boxes{};
  std::vector<std::string> per_box{};
};

/// An op's options, with the masks, boxes and per_box of a call by name.
template <class Options>
Options with_moved_fields(const Call& call, Options options) {
  options.masks = call.texts("masks");
  if (call.has("boxes")) options.boxes = call.text("boxes");
  options.per_box = call.texts("per_box");
  return options;
}

}  // namespace headrace
