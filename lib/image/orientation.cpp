#include "lib/image/orientation.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace headrace::image {

int exif_orientation(std::span<const std::uint8_t> exif) {
  if (exif.empty()) return 1;
  std::vector<std::uint8_t> block{'E', 'x', 'i', 'f', 0, 0};
  std::ranges::copy(exif, std::back_inserter(block));
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // It invents tags.
  exif_data_load_data(data.get(), block.data(), static_cast<unsigned>(block.size()));
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

Turn upright_turn(std::span<const std::uint8_t> exif) {
  constexpr std::array<Turn, 8> turns{{
      {},
      {.left_right = true},
      {.left_right = true, .up_down = true},
      {.up_down = true},
      {.transpose = true},
      {.up_down = true, .transpose = true},
      {.left_right = true, .up_down = true, .transpose = true},
      {.left_right = true, .transpose = true},
  }};
  return turns[exif_orientation(exif) - 1];
}

Box box_before_turn(Box box, const Turn& how, const Size& size) {
  if (how.transpose) box = {box.left, box.top, {box.size.width, box.size.height}};
  if (how.up_down) box.top = size.height - box.top - box.size.height;
  if (how.left_right) box.left = size.width - box.left - box.size.width;
  return box;
}

}  // namespace headrace::image
