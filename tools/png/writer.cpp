#include "png/writer.hpp"

#include <fmt/format.h>
#include <png.h>

#include <array>
#include <bit>
#include <csetjmp>
#include <headrace/error.hpp>
#include <new>
#include <utility>
#include <vector>

namespace headrace {
namespace {

// libpng's simplified interface would take 16-bit values for light, and divide them by their alpha.
class PngWriter {
 public:
  explicit PngWriter(std::string_view exif) : exif_(exif.begin(), exif.end()) {
    const auto ignore_warning = [](png_structp, png_const_charp) {};
    png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, fail, ignore_warning);
    info_ = png_create_info_struct(png_);
  }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  void use_palette(const Tensor& palette) {
    const std::size_t channels = palette.shape()[1];
    for (auto rest = palette.values<std::uint8_t>(); !rest.empty(); rest = rest.subspan(channels)) {
      colours_.push_back({rest[0], rest[1], rest[2]});
      if (channels == 4) alphas_.push_back(rest[3]);
    }
  }

  std::string write(const Tensor& image, PngAim aim) && {
    if (!info_) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) {
      throw Error(fmt::format("cannot encode a PNG image: {}.", failure_.data()));
    }
    if (aim == PngAim::quick) {
      png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
      png_set_compression_level(png_, 3);
    }
    write_header(image.shape(), image.dtype() == DType::uint16 ? 16 : 8);
    write_rows(image);
    return std::move(bytes_);
  }

 private:
  // libpng reports errors by longjmp, so nothing in these two may have a destructor.
  void write_header(const Shape& shape, int bits) {
    constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGBA};
    const int type = colours_.empty() ? types[shape[2] - 1] : PNG_COLOR_TYPE_PALETTE;
    png_set_write_fn(png_, this, append, [](png_structp) {});
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png_, info_, static_cast<png_uint_32>(shape[1]),
                 static_cast<png_uint_32>(shape[0]), bits, type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (!colours_.empty())
      png_set_PLTE(png_, info_, colours_.data(), static_cast<int>(colours_.size()));
    if (!alphas_.empty())
      png_set_tRNS(png_, info_, alphas_.data(), static_cast<int>(alphas_.size()), nullptr);
    if (!exif_.empty())
      png_set_eXIf_1(png_, info_, static_cast<png_uint_32>(exif_.size()), exif_.data());
    if (bits == 8) png_set_sRGB(png_, info_, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png_, info_);
    if (std::endian::native == std::endian::little) png_set_swap(png_);
  }

  void write_rows(const Tensor& image) {
    const auto* pixels = reinterpret_cast<png_const_bytep>(image.bytes().data());
    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    for (std::int64_t y = 0; y < image.shape()[0]; ++y) png_write_row(png_, pixels + y * row_bytes);
    png_write_end(png_, nullptr);  // Given the header, some versions write its EXIF data again.
  }

  static void append(png_structp png, png_bytep bytes, std::size_t count) {
    try {
      static_cast<PngWriter*>(png_get_io_ptr(png))
          ->bytes_.append(reinterpret_cast<const char*>(bytes), count);
      return;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): longjmp must not leave it.
    }
    png_error(png, "out of memory");
  }

  [[noreturn]] static void fail(png_structp png, png_const_charp message) {
    auto& failure = static_cast<PngWriter*>(png_get_error_ptr(png))->failure_;
    std::string_view(message).copy(failure.data(), failure.size() - 1);
    png_longjmp(png, 1);
  }

  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::vector<png_byte> exif_;
  std::vector<png_color> colours_;
  std::vector<png_byte> alphas_;
  std::string bytes_;
  std::array<char, 200> failure_{};
};

}  // namespace

std::string encode_png(const Tensor& image, PngAim aim, std::string_view exif) {
  const Shape& shape = image.shape();
  if ((image.dtype() != DType::uint8 && image.dtype() != DType::uint16) || shape.rank() != 3 ||
      shape[2] < 1 || shape[2] > 4) {
    throw Error("a PNG image is uint8 or uint16, with a height, a width and 1 to 4 channels.");
  }
  return PngWriter(exif).write(image, aim);
}

std::string encode_palette_png(const Tensor& indices, const Tensor& palette,
                               std::string_view exif) {
  PngWriter writer(exif);
  writer.use_palette(palette);
  return std::move(writer).write(indices, PngAim::small);
}

}  // namespace headrace
