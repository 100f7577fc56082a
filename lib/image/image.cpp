#include "lib/image/image.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>

#include "lib/base/text.hpp"

namespace headrace::image {

void check_pixel_count(const Size& size, std::int64_t limit) {
  if (size.height <= 0 || size.width <= limit / size.height) return;
  throw Error(fmt::format("an image {} high and {} wide is over the limit of {} pixels.",
                          with_commas(size.height), with_commas(size.width), with_commas(limit)));
}

}  // namespace headrace::image
