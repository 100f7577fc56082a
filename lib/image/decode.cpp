#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <memory>
#include <new>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/jpeg.hpp"
#include "lib/image/kernels.hpp"
#include "lib/image/png.hpp"
#include "lib/image/rearrange.hpp"

namespace headrace::image {
namespace {

int exif_orientation(std::span<const std::uint8_t> exif) {
  std::vector<std::uint8_t> block{'E', 'x', 'i', 'f', 0, 0};
  std::ranges::copy(exif, std::back_inserter(block));
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // It invents tags.
  exif_data_load_data(data.get(), block.data(), static_cast<unsigned>(block.size()));
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

// What makes the stored pixels upright. Like viewers, it ignores a value that is not 1 to 8.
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
  const int orientation = exif.empty() ? 1 : exif_orientation(exif);
  return orientation >= 1 && orientation <= 8 ? turns[orientation - 1] : Turn();
}

/// What is to be done with the pixels of a file, once its header has been read.
struct Plan {
  Plan(const Header& header, const Decoding& decoding)
      : channels(decoding.channels == 0 ? header.channels : decoding.channels),
        needed(decoding.apply_orientation ? upright_turn(header.exif) : Turn()),
        keep_16_bits(decoding.keep_16_bits && channels == header.channels) {
    check_pixel_count(header.size, decoding.pixel_limit);
  }

  int channels;
  Turn needed;
  bool keep_16_bits;
};

/// Memory for one image, which each thread keeps for the next unless it is very large.
std::uint8_t* scratch_pixels(std::size_t size) {
  thread_local std::vector<std::uint8_t> memory;
  if (memory.size() < size || memory.size() > std::max(2 * size, std::size_t{16} << 20U)) {
    memory = std::vector<std::uint8_t>(size + size / 4);
  }
  return memory.data();
}

template <class Decoder>
void read_with_channels(Decoder& decoder, const Plan& plan, Tensor& out) {
  const Header& header = decoder.header();
  const auto [height, width] = header.size;
  const int channels = plan.channels;
  if constexpr (std::same_as<Decoder, PngDecoder>) {
    if (plan.keep_16_bits && decoder.has_16_bits()) {
      decoder.read_16_bits(out.reset<std::uint16_t>({height, width, channels}).data());
      return;
    }
  }
  std::uint8_t* pixels = out.reset<std::uint8_t>({height, width, channels}).data();
  if (channels == header.channels) {
    decoder.read(pixels);
    return;
  }
  std::uint8_t* stored = scratch_pixels(height * width * header.channels);
  decoder.read(stored);
  convert_channels(stored, header.channels, height * width, pixels, channels);
}

template <class Decoder>
void read_upright(Decoder& decoder, const Plan& plan, Tensor& out) {
  if (plan.needed == Turn()) {
    read_with_channels(decoder, plan, out);
    return;
  }
  thread_local Tensor askew;
  read_with_channels(decoder, plan, askew);
  turn(askew, plan.needed, out);
}

template <class Decoder>
void read_upright_box(Decoder& decoder, const Plan& plan,
                      const std::function<Box(const Size&)>& choose, Tensor& out) {
  const auto [height, width] = decoder.header().size;
  const Box box = choose(plan.needed.transpose ? Size{width, height} : Size{height, width});
  if constexpr (std::same_as<Decoder, JpegDecoder>) {
    if (plan.needed == Turn() && plan.channels == decoder.header().channels) {
      const Shape shape{box.size.height, box.size.width, plan.channels};
      if (decoder.read_box(box, out.reset<std::uint8_t>(shape).data())) return;
    }
  }
  thread_local Tensor whole;
  read_upright(decoder, plan, whole);
  crop(whole, box, out);
}

[[noreturn]] void throw_unknown_format(std::string_view bytes) {
  if (bytes.empty()) throw Error("the image is empty: it has no bytes.");
  throw Error(
      fmt::format("the image is neither PNG nor JPEG: it starts with {}.", in_quotes(bytes, 12)));
}

/// Calls read(decoder, plan) with the decoder that suits the bytes.
template <class Read>
void with_decoder(std::string_view bytes, const Decoding& decoding, Read read) {
  const std::optional<Format> format = format_of(bytes);
  if (!format) throw_unknown_format(bytes);
  if (format == Format::png) {
    PngDecoder decoder(bytes);
    read(decoder, Plan(decoder.header(), decoding));
  } else {
    JpegDecoder decoder(bytes, decoding.channels == 1 || decoding.channels == 2);
    read(decoder, Plan(decoder.header(), decoding));
  }
}

}  // namespace

std::optional<Format> format_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return Format::png;
  if (bytes.starts_with("\xff\xd8\xff")) return Format::jpeg;
  return std::nullopt;
}

std::string_view name_of(Format format) { return format == Format::png ? "png" : "jpeg"; }

void decode(std::string_view bytes, const Decoding& decoding, Tensor& out) {
  with_decoder(bytes, decoding,
               [&](auto& decoder, const Plan& plan) { read_upright(decoder, plan, out); });
}

void decode_box(std::string_view bytes, const Decoding& decoding,
                const std::function<Box(const Size&)>& choose, Tensor& out) {
  with_decoder(bytes, decoding, [&](auto& decoder, const Plan& plan) {
    read_upright_box(decoder, plan, choose, out);
  });
}

}  // namespace headrace::image
