#include "lib/image/png.hpp"

#include <fmt/format.h>

#include <bit>
#include <csetjmp>
#include <cstring>
#include <headrace/error.hpp>
#include <new>

#include "lib/base/text.hpp"
#include "lib/image/quick_png.hpp"

namespace headrace::image {

// libpng reports errors by longjmp, so nothing that `calls` creates may have a destructor.
template <class Calls>
void PngDecoder::guarded(Calls calls) {
  if (setjmp(png_jmpbuf(handles_.png)) != 0) {
    throw Error(fmt::format("cannot decode the PNG image: {}.", printable(failure_.data())));
  }
  calls();
}

void PngDecoder::fail(png_structp png, png_const_charp message) {
  auto& failure = static_cast<PngDecoder*>(png_get_error_ptr(png))->failure_;
  std::string_view(message).copy(failure.data(), failure.size() - 1);
  png_longjmp(png, 1);
}

void PngDecoder::supply_bytes(png_structp png, png_bytep into, std::size_t count) {
  std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
  if (count > unread.size()) png_error(png, "it is truncated");
  std::memcpy(into, unread.data(), count);
  unread.remove_prefix(count);
}

PngDecoder::PngDecoder(std::string_view bytes, Wanted wanted)
    : unread_(bytes), gives_indices_(wanted == Wanted::indices) {
  const auto ignore_warning = [](png_structp, png_const_charp) {};
  handles_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, ignore_warning);
  handles_.info = png_create_info_struct(handles_.png);
  if (!handles_.info) throw std::bad_alloc();
  guarded([this] { read_header(); });
}

void PngDecoder::read_header() {
  png_structp png = handles_.png;
  png_infop info = handles_.info;
  png_set_read_fn(png, this, supply_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // The caller limits the pixels.

  // Text and colour profiles take time and memory to inflate, and change no pixel.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_read_info(png, info);

  const unsigned type = png_get_color_type(png, info);
  const bool colour = (type & PNG_COLOR_MASK_COLOR) != 0;
  const bool alpha =
      (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  header.size = {png_get_image_height(png, info), png_get_image_width(png, info)};
  header.channels =
      gives_indices_ ? png_get_channels(png, info) : (colour ? 3 : 1) + (alpha ? 1 : 0);
  header.has_16_bits = png_get_bit_depth(png, info) == 16;
  is_plain_ = png_get_bit_depth(png, info) == 8 && png_get_channels(png, info) == header.channels &&
              png_get_interlace_type(png, info) == PNG_INTERLACE_NONE;

  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) header.exif = {exif, exif_size};
}

void PngDecoder::read(std::uint8_t* pixels) {
  // libpng stops after the length and the type of the first chunk of pixels.
  const std::string_view chunks(unread_.data() - 8, unread_.size() + 8);
  if (is_plain_ && read_plain_png(chunks, header, pixels)) return;
  png_set_scale_16(handles_.png);
  guarded([&] { read_rows(pixels, 1); });
}

void PngDecoder::read_16_bits(std::uint16_t* pixels) {
  if (std::endian::native == std::endian::little) png_set_swap(handles_.png);
  guarded([&] { read_rows(reinterpret_cast<std::uint8_t*>(pixels), 2); });
}

void PngDecoder::read_rows(std::uint8_t* pixels, std::size_t value_bytes) const {
  png_structp png = handles_.png;
  gives_indices_ ? png_set_packing(png) : png_set_expand(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, handles_.info);

  const std::size_t row_bytes = header.size.width * header.channels * value_bytes;
  if (png_get_rowbytes(png, handles_.info) != row_bytes) png_error(png, "its rows are malformed");
  for (int pass = 0; pass < passes; ++pass) {
    for (std::int64_t y = 0; y < header.size.height; ++y) {
      png_read_row(png, pixels + y * row_bytes, nullptr);
    }
  }
  png_read_end(png, nullptr);  // A file cut after its last row is still a cut file.
}

}  // namespace headrace::image
