#pragma once

#include <cstdint>
#include <headrace/element.hpp>
#include <string>
#include <utility>
#include <vector>

#include "sheet/entry.hpp"
#include "sheet/options.hpp"

namespace headrace::sheet {

constexpr std::int64_t max_rows = 256;

/// A picture of a batch: each row's image or frames in the corner of the batch's padded shape, with
/// its boxes and masks, above its label.
class Sheet {
 public:
  explicit Sheet(Options options) : options_(std::move(options)) {}

  /// Images may be files or pixels. Throws Error, with the origin, if one does not decode, or a
  /// field that the options name is absent or unfit.
  void add(const Element& row, const Origin& origin = {});

  /// Throws if no row has an image, or no font is installed.
  std::string png() const;

 private:
  Options options_;
  std::vector<Entry> entries_;
};

}  // namespace headrace::sheet
