#include "lib/image/open_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/image/bmp.hpp"
#include "lib/image/gif.hpp"
#include "lib/image/jpeg.hpp"
#include "lib/image/kernels.hpp"
#include "lib/image/orientation.hpp"
#include "lib/image/png.hpp"
#include "lib/image/webp.hpp"

namespace headrace::image {
namespace {

Wanted wanted_by(const Decoding& decoding) {
  if (decoding.palette_indices) return Wanted::indices;
  return decoding.channels == 1 || decoding.channels == 2 ? Wanted::grey : Wanted::colours;
}

std::unique_ptr<Decoder> open_decoder(std::string_view bytes, Wanted wanted) {
  const std::optional<Format> format = format_of(bytes);
  if (format == Format::png) return std::make_unique<PngDecoder>(bytes, wanted);
  if (format == Format::jpeg) return std::make_unique<JpegDecoder>(bytes, wanted);
  if (format == Format::webp) return open_webp(bytes);
  if (format == Format::gif) return open_gif(bytes, wanted);
  if (format == Format::bmp) return open_bmp(bytes, wanted);
  if (bytes.empty()) throw Error("the image is empty: it has no bytes.");
  throw Error(fmt::format("the image is not PNG, JPEG, WebP, GIF or BMP: it starts with {}.",
                          in_quotes(bytes, 12)));
}

void require_indices(const Header& header, DType dtype) {
  if (header.channels != 1) {
    throw Error(
        fmt::format("palette_indices needs a file with a palette or in grey, but this one "
                    "has {} channels. Store masks as PNG files of one channel.",
                    header.channels));
  }
  if (header.has_16_bits && dtype != DType::uint16) {
    throw Error("the file's numbers have 16 bits, so palette_indices needs the dtype uint16.");
  }
}

/// As convert_channels() does for 8 bits.
void convert_deep_pixel(std::span<const std::uint16_t> from, std::span<std::uint16_t> to) {
  constexpr std::uint32_t white = 0xffff;
  const std::uint32_t alpha = from.size() % 2 == 0 ? from.back() : white;
  std::array<std::uint32_t, 3> colour{from[0], from[0], from[0]};
  if (from.size() >= 3) colour = {from[0], from[1], from[2]};
  if (to.size() < 3)
    colour[0] = (19595 * colour[0] + 38470 * colour[1] + 7471 * colour[2] + 32768) >> 16U;

  const bool keeps_alpha = to.size() % 2 == 0;
  for (std::size_t i = 0; i < (to.size() < 3 ? 1 : 3); ++i) {
    const std::uint32_t ink =
        ((white - colour[i]) * (keeps_alpha ? white : alpha) + white / 2) / white;
    to[i] = static_cast<std::uint16_t>(white - ink);
  }
  if (keeps_alpha) to.back() = static_cast<std::uint16_t>(alpha);
}

void make_opaque(Tensor& image) {
  const std::span<std::byte> bytes = image.bytes();
  const std::size_t value = image.dtype() == DType::uint8 ? 1 : 2;
  const std::size_t pixel = value * image.shape()[2];
  for (std::size_t end = pixel; end <= bytes.size(); end += pixel) {
    std::fill_n(&bytes[end - value], value, std::byte{0xff});
  }
}

void change_channels(const Tensor& image, int channels, Tensor& out) {
  const auto [height, width] = size_of_image(image.shape());
  const auto before = static_cast<int>(image.shape()[2]);
  out.reset(image.dtype(), {height, width, channels});
  if (image.dtype() == DType::uint8) {
    convert_channels(image.values<std::uint8_t>().data(), before, height * width,
                     out.values<std::uint8_t>().data(), channels);
    return;
  }
  const std::span from = image.values<std::uint16_t>();
  const std::span to = out.values<std::uint16_t>();
  for (std::int64_t i = 0; i < height * width; ++i) {
    convert_deep_pixel(from.subspan(i * before, before), to.subspan(i * channels, channels));
  }
}

void widen_levels(const Tensor& image, unsigned factor, Tensor& out) {
  std::ranges::transform(
      image.values<std::uint8_t>(), out.reset<std::uint16_t>(image.shape()).begin(),
      [factor](unsigned level) { return static_cast<std::uint16_t>(level * factor); });
}

}  // namespace

OpenFile::OpenFile(std::string_view bytes, const Decoding& decoding)
    : decoder_(open_decoder(bytes, wanted_by(decoding))),
      needed_(decoding.apply_orientation ? upright_turn(decoder_->header.exif) : Turn()),
      channels_(decoding.channels == 0 ? decoder_->header.channels : decoding.channels),
      dtype_(decoding.keep_16_bits && decoder_->header.has_16_bits ? DType::uint16
                                                                   : decoding.dtype),
      gives_indices_(decoding.palette_indices),
      discards_alpha_(decoding.discard_alpha && channels_ % 2 == 1 &&
                      decoder_->header.channels % 2 == 0) {
  check_pixel_count(decoder_->header.size, decoding.pixel_limit);
  if (gives_indices_) require_indices(decoder_->header, dtype_);
}

Shape OpenFile::shape() const {
  const auto [height, width] = decoder_->header.size;
  return needed_.transpose ? Shape{width, height, channels_} : Shape{height, width, channels_};
}

int OpenFile::orientation() const { return exif_orientation(decoder_->header.exif); }

int OpenFile::reduction_up_to(int wanted) const {
  const auto [height, width] = decoder_->header.size;
  int factor = gives_indices_ ? 1 : std::min(wanted, decoder_->most_reduction());
  // A last pixel that stands for fewer than the others must not be turned to the front.
  while ((needed_.up_down && height % factor != 0) || (needed_.left_right && width % factor != 0)) {
    factor /= 2;
  }
  return factor;
}

void OpenFile::read(const Excerpt& excerpt, Tensor& out) {
  if (excerpt.reduction > 1) decoder_->reduce(excerpt.reduction);
  const Header& header = decoder_->header;
  const bool widens = dtype_ == DType::uint16 && !header.has_16_bits;

  // The last change writes to `out`, and those before it to memory that the thread keeps.
  thread_local std::array<Tensor, 3> between;
  std::size_t changes_left =
      std::ranges::count(std::array{channels_ != header.channels, needed_ != Turn(), widens}, true);
  Tensor* current = changes_left == 0 ? &out : &between[changes_left - 1];
  const auto change = [&](const auto& function, const auto& how) {
    Tensor* next = --changes_left == 0 ? &out : &between[changes_left - 1];
    function(*std::exchange(current, next), how, *next);
  };
  read_stored(box_before_turn(excerpt.box, needed_, header.size), *current);
  if (discards_alpha_) make_opaque(*current);
  if (channels_ != header.channels) change(change_channels, channels_);
  if (needed_ != Turn()) change(turn, needed_);
  if (widens) change(widen_levels, gives_indices_ ? 1U : 257U);
}

void OpenFile::read_stored(const Box& box, Tensor& out) {
  const Header& header = decoder_->header;
  if (box.size == header.size) {
    read_whole(out);
    return;
  }
  const Shape shape{box.size.height, box.size.width, header.channels};
  if (decoder_->read_box(box, out.reset<std::uint8_t>(shape).data())) return;
  thread_local Tensor whole;
  read_whole(whole);
  crop(whole, box, out);
}

void OpenFile::read_whole(Tensor& out) {
  const Header& header = decoder_->header;
  const Shape shape{header.size.height, header.size.width, header.channels};
  if (header.has_16_bits && dtype_ == DType::uint16) {
    decoder_->read_16_bits(out.reset<std::uint16_t>(shape).data());
  } else {
    decoder_->read(out.reset<std::uint8_t>(shape).data());
  }
}

}  // namespace headrace::image
