#include "tiff/pixels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <headrace/error.hpp>
#include <span>

#include "lib/base/text.hpp"

namespace headrace::tiff {
namespace {

constexpr std::int64_t most_samples = 8;  // In a pixel.

// Reads grey, palette and RGB images. libtiff's RGBA interface can too, but it multiplies colours
// by their alpha, and drops the alpha of 16-bit grey.
class SampleReader {
 public:
  SampleReader(const TiffFile& file, Pixels& pixels)
      : file_(file),
        pixels_(pixels),
        photometric_(file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC)),
        bits_(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        samples_(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        colours_(photometric_ == PHOTOMETRIC_RGB ? 3 : 1),
        in_planes_(file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    if (samples_ < colours_) refuse_tiff("it has too few samples for RGB");
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    if (extras > 0 && samples_ > colours_) alpha_ = kinds[0];
    if (photometric_ == PHOTOMETRIC_PALETTE) read_palette();
    if (bits_ > 8 && palette_.empty()) pixels_.bits = 16;
  }

  void read() {
    const bool has_alpha = alpha_ == EXTRASAMPLE_ASSOCALPHA || alpha_ == EXTRASAMPLE_UNASSALPHA;
    pixels_.channels = (palette_.empty() ? colours_ : 3) + (has_alpha ? 1 : 0);
    pixels_.values.resize(pixels_.height * pixels_.width * pixels_.channels);
    const std::int64_t used = colours_ + (has_alpha ? 1 : 0);
    if (in_planes_) {
      for (std::int64_t plane = 0; plane < used; ++plane) read_samples(plane, 1);
    } else {
      read_samples(0, used);
    }
    if (alpha_ == EXTRASAMPLE_ASSOCALPHA) divide_by_alpha();
  }

 private:
  void read_palette() {
    std::array<const std::uint16_t*, 3> maps{};
    file_.check(TIFFGetField(file_.handle(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 1);
    const std::size_t size = std::size_t{1} << bits_;
    // Some old writers put 8-bit values in these 16-bit tables.
    const bool wide = std::ranges::any_of(
        maps, [&](const std::uint16_t* map) { return *std::max_element(map, map + size) > 255; });
    palette_.resize(size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t c = 0; c < 3; ++c) palette_[i][c] = wide ? maps[c][i] >> 8 : maps[c][i];
    }
  }

  // libtiff puts 16-bit samples in the CPU's byte order. Others are packed from the high bit down.
  std::uint32_t sample_at(const std::uint8_t* row, std::int64_t index) const {
    if (bits_ == 8) return row[index];
    if (bits_ == 16) {
      std::uint16_t value = 0;
      std::memcpy(&value, row + 2 * index, 2);
      return value;
    }
    std::uint32_t value = 0;
    for (std::int64_t bit = index * bits_; bit < (index + 1) * bits_; ++bit) {
      value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
  }

  std::uint16_t to_full_range(std::uint32_t value, std::uint32_t highest) const {
    return static_cast<std::uint16_t>((value * ((1U << pixels_.bits) - 1) + highest / 2) / highest);
  }

  void store(std::uint32_t value, std::int64_t sample, std::uint16_t* pixel) const {
    const std::uint32_t highest = (1U << bits_) - 1;
    if (sample == colours_) {
      pixel[pixels_.channels - 1] = to_full_range(value, highest);
    } else if (!palette_.empty()) {
      std::ranges::copy(palette_[value], pixel);
    } else {
      const bool inverted = photometric_ == PHOTOMETRIC_MINISWHITE;
      pixel[sample] = to_full_range(inverted ? highest - value : value, highest);
    }
  }

  void store_row(const std::uint8_t* row, std::int64_t first, std::int64_t count,
                 std::span<std::uint16_t> into) const {
    const std::int64_t step = in_planes_ ? 1 : samples_;
    for (std::int64_t x = 0; x * pixels_.channels < std::ssize(into); ++x) {
      for (std::int64_t i = 0; i < count; ++i) {
        store(sample_at(row, x * step + i), first + i, &into[x * pixels_.channels]);
      }
    }
  }

  std::span<std::uint16_t> pixels_at(std::int64_t y, std::int64_t x, std::int64_t count) const {
    return std::span(pixels_.values)
        .subspan((y * pixels_.width + x) * pixels_.channels, count * pixels_.channels);
  }

  // `count` samples of each pixel, from the `first` on, which lie together in the file.
  void read_samples(std::int64_t first, std::int64_t count) const {
    TIFF* tiff = file_.handle();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const std::int64_t width = tiled ? file_.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : pixels_.width;
    const std::int64_t height =
        tiled ? file_.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
              : std::min<std::int64_t>(file_.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                       pixels_.height);
    file_.check(width > 0 && height > 0);
    const std::int64_t row_bytes = (width * (in_planes_ ? 1 : samples_) * bits_ + 7) / 8;
    std::vector<std::uint8_t> block(height * row_bytes);
    for (std::int64_t top = 0; top < pixels_.height; top += height) {
      const std::int64_t rows = std::min(height, pixels_.height - top);
      for (std::int64_t left = 0; left < pixels_.width; left += width) {
        const tmsize_t size = std::ssize(block);
        const tmsize_t got =
            tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, first),
                                        block.data(), size)
                  : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, first), block.data(),
                                         size);
        file_.check(got >= rows * row_bytes);
        for (std::int64_t y = 0; y < rows; ++y) {
          store_row(&block[y * row_bytes], first, count,
                    pixels_at(top + y, left, std::min(width, pixels_.width - left)));
        }
      }
    }
  }

  void divide_by_alpha() const {
    for (std::int64_t i = 0; i < pixels_.height * pixels_.width; ++i) {
      const std::span<std::uint16_t> pixel = pixels_at(0, i, 1);
      const std::uint16_t alpha = pixel.back();
      if (alpha == 0) continue;
      for (std::uint16_t& value : pixel.first(pixel.size() - 1)) {
        value = to_full_range(std::min(value, alpha), alpha);
      }
    }
  }

  const TiffFile& file_;
  Pixels& pixels_;
  int photometric_;
  int bits_;
  std::int64_t samples_;
  std::int64_t colours_;  // The samples before any alpha.
  bool in_planes_;
  int alpha_ = EXTRASAMPLE_UNSPECIFIED;
  std::vector<std::array<std::uint8_t, 3>> palette_;
};

// YCbCr, CMYK and L*a*b*.
void read_other_colours(const TiffFile& file, Pixels& pixels) {
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageOK(file.handle(), reason.data()) == 0) refuse_tiff(printable(reason.data()));
  std::vector<std::uint32_t> packed(pixels.height * pixels.width);
  // Asked for the file's own orientation, it flips nothing. It could not transpose.
  file.check(TIFFReadRGBAImageOriented(file.handle(), pixels.width, pixels.height, packed.data(),
                                       file.tag<std::uint16_t>(TIFFTAG_ORIENTATION), 1) == 1);
  pixels.channels = 3;
  pixels.values.reserve(3 * packed.size());
  for (const std::uint32_t pixel : packed) {
    for (const int shift : {0, 8, 16}) pixels.values.push_back(pixel >> shift & 0xff);
  }
}

void check_size(const TiffFile& file, const Pixels& pixels, std::int64_t limit) {
  file.check(pixels.height > 0 && pixels.width > 0);
  if (pixels.width > limit / pixels.height) {
    throw Error(fmt::format("an image {} high and {} wide is over the limit of {} pixels.",
                            with_commas(pixels.height), with_commas(pixels.width),
                            with_commas(limit)));
  }
  if (TIFFIsTiled(file.handle()) == 0) return;
  const double covered = static_cast<double>(TIFFNumberOfTiles(file.handle())) *
                         file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) *
                         file.tag<std::uint32_t>(TIFFTAG_TILELENGTH);
  // Each sample may have tiles of its own, and tiles overhang the edges.
  if (covered > static_cast<double>(4 * most_samples * pixels.height * pixels.width) + 1e8) {
    refuse_tiff("its tiles are far larger than the image");
  }
}

void check_samples(const TiffFile& file) {
  const int bits = file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (bits < 1 || bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)) {
    refuse_tiff(
        "its samples are signed, floating-point or over 16 bits, so nothing says what is white. "
        "Save it with 8 or 16 bits");
  }
  if (file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > most_samples) {
    refuse_tiff(fmt::format("it has more than {} samples in a pixel", most_samples));
  }
}

}  // namespace

Pixels read_pixels(const TiffFile& file, std::int64_t pixel_limit) {
  Pixels pixels{.height = file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                .width = file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)};
  check_size(file, pixels, pixel_limit);
  check_samples(file);
  if (file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_PALETTE) {
    SampleReader(file, pixels).read();
  } else {
    read_other_colours(file, pixels);
  }
  return pixels;
}

}  // namespace headrace::tiff
