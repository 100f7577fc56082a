#include "lib/image/jpeg.hpp"

#include <fmt/format.h>
#include <jerror.h>

#include <algorithm>
#include <headrace/error.hpp>

#include "lib/image/quick_jpeg.hpp"

namespace headrace::image {
namespace {

// Encoders write about ten. Each is a pass over the whole image, yet may take only a few bytes.
constexpr int max_scans = 500;

std::span<const std::uint8_t> find_exif(jpeg_saved_marker_ptr marker) {
  constexpr std::string_view prefix("Exif\0\0", 6);
  for (; marker; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(prefix))
      return {marker->data + prefix.size(), data.size() - prefix.size()};
  }
  return {};
}

}  // namespace

// libjpeg reports errors by longjmp, so nothing that `calls` creates may have a destructor.
template <class Calls>
void JpegDecoder::guarded(Calls calls) {
  if (setjmp(on_failure_) != 0) {
    throw Error(fmt::format("cannot decode the JPEG image: {}.", failure_.data()));
  }
  calls();
}

void JpegDecoder::fail_with(j_common_ptr jpeg, std::string_view reason) {
  auto& decoder = *static_cast<JpegDecoder*>(jpeg->client_data);
  reason.copy(decoder.failure_.data(), decoder.failure_.size() - 1);
  std::longjmp(decoder.on_failure_, 1);
}

void JpegDecoder::fail(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  fail_with(jpeg, message.data());
}

// libjpeg only warns when it makes up pixels. Its other warnings, such as of stray bytes between
// segments, are common in real photographs and lose nothing.
void JpegDecoder::judge_warning(j_common_ptr jpeg, int /*level*/) {
  switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
      fail_with(jpeg, "it is truncated");
    case JWRN_HIT_MARKER:
      fail_with(jpeg, "it is truncated or damaged: the pixels end early");
#ifdef D_ARITH_CODING_SUPPORTED
    case JWRN_ARITH_BAD_CODE:
#endif
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
      fail(jpeg);
    default:
      break;
  }
}

void JpegDecoder::limit_scans(j_common_ptr jpeg) {
  if (static_cast<JpegDecoder*>(jpeg->client_data)->jpeg_.input_scan_number > max_scans) {
    fail_with(jpeg, "it has more than 500 progressive scans");
  }
}

JpegDecoder::JpegDecoder(std::string_view bytes, Wanted wanted)
    : bytes_(bytes), grey_(wanted == Wanted::grey) {
  jpeg_.err = jpeg_std_error(&errors_);
  jpeg_.client_data = this;
  errors_.error_exit = fail;
  errors_.emit_message = judge_warning;
  progress_.progress_monitor = limit_scans;
  guarded([&] { read_header(); });
}

void JpegDecoder::start_again() {
  const auto factor = static_cast<int>(jpeg_.scale_denom / jpeg_.scale_num);
  jpeg_destroy_decompress(&jpeg_);
  failure_ = {};
  guarded([&] { read_header(); });
  reduce(factor);
}

void JpegDecoder::read_header() {
  jpeg_create_decompress(&jpeg_);
  jpeg_.progress = &progress_;
  jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
  jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg_, TRUE);

  if (jpeg_.out_color_space != JCS_CMYK) {
    jpeg_.out_color_space = grey_ || jpeg_.num_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  }
  header.size = {jpeg_.image_height, jpeg_.image_width};
  header.channels = jpeg_.out_color_space == JCS_GRAYSCALE ? 1 : 3;
  header.exif = find_exif(jpeg_.marker_list);
}

void JpegDecoder::reduce(int factor) {
  jpeg_.scale_num = 1;
  jpeg_.scale_denom = factor;
  guarded([&] { jpeg_calc_output_dimensions(&jpeg_); });
  header.size = {jpeg_.output_height, jpeg_.output_width};
}

// Only libjpeg's own reading of the whole image decides what is an error, and says why.
template <class Calls>
bool JpegDecoder::try_shortcut(Calls calls) {
  try {
    guarded(calls);
    return true;
  } catch (const Error&) {
    start_again();
    return false;
  }
}

void JpegDecoder::read(std::uint8_t* pixels) {
  if (jpeg_.progressive_mode == 0 && try_shortcut([&] { read_whole(pixels, true); })) return;
  guarded([&] { read_whole(pixels, false); });
}

void JpegDecoder::read_whole(std::uint8_t* pixels, bool may_be_quick) {
  jpeg_start_decompress(&jpeg_);
  const bool is_quick = may_be_quick && start_quick_scan(jpeg_, 0, jpeg_.output_width);
  if (jpeg_.out_color_space == JCS_CMYK) {
    read_ink_rows(pixels);
  } else {
    read_rows(pixels);
  }
  if (is_quick) finish_quick_scan(jpeg_);
  jpeg_finish_decompress(&jpeg_);
}

void JpegDecoder::read_rows(std::uint8_t* pixels) {
  const std::int64_t row_bytes = header.size.width * header.channels;
  std::array<JSAMPROW, 16> rows{};  // The most that one row of blocks usually holds.
  while (jpeg_.output_scanline < jpeg_.output_height) {
    const JDIMENSION first = jpeg_.output_scanline;
    const auto count = std::min<JDIMENSION>(rows.size(), jpeg_.output_height - first);
    for (JDIMENSION i = 0; i < count; ++i) rows[i] = pixels + (first + i) * row_bytes;
    jpeg_read_scanlines(&jpeg_, rows.data(), count);
  }
}

bool JpegDecoder::read_box(const Box& box, std::uint8_t* pixels) {
  // A file that may be cut short is read to its end, which tells.
  if (!bytes_.ends_with("\xff\xd9") || jpeg_.progressive_mode != 0 || jpeg_.arith_code != 0 ||
      jpeg_.out_color_space == JCS_CMYK) {
    return false;
  }
  // libjpeg-turbo 2 crops colour wrongly if that is both enlarged as it decodes, and upsampled.
  const bool is_reduced = jpeg_.scale_denom != jpeg_.scale_num;
  if (is_reduced && std::max(jpeg_.max_h_samp_factor, jpeg_.max_v_samp_factor) > 2) return false;

  // The quick scan is not always taken, so what it gives up on must come out as it would without.
  return try_shortcut([&] { read_box_rows(box, pixels, true); }) ||
         try_shortcut([&] { read_box_rows(box, pixels, false); });
}

void JpegDecoder::read_box_rows(const Box& box, std::uint8_t* pixels, bool may_be_quick) {
  jpeg_start_decompress(&jpeg_);
  // Colour is blended from neighbouring samples, which the columns at a cut would lack.
  constexpr std::int64_t margin = 4;
  auto left = static_cast<JDIMENSION>(std::max<std::int64_t>(box.left - margin, 0));
  auto width =
      static_cast<JDIMENSION>(std::min(box.left + box.size.width + margin, header.size.width)) -
      left;
  jpeg_crop_scanline(&jpeg_, &left, &width);  // It widens them to whole blocks.
  if (may_be_quick) start_quick_scan(jpeg_, left, width);
  constexpr std::int64_t most_rows = 8;
  JSAMPARRAY rows = jpeg_.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&jpeg_), JPOOL_IMAGE,
                                            width * header.channels + 1, most_rows);
  // libjpeg-turbo writes an aligned row past the cache, and these are read again at once.
  for (JSAMPROW& row : std::span(rows, most_rows)) ++row;
  jpeg_skip_scanlines(&jpeg_, static_cast<JDIMENSION>(box.top));
  for (std::int64_t y = 0; y < box.size.height;) {
    const auto wanted = static_cast<JDIMENSION>(std::min(most_rows, box.size.height - y));
    for (const JSAMPLE* row : std::span(rows, jpeg_read_scanlines(&jpeg_, rows, wanted))) {
      pixels = std::copy_n(row + (box.left - left) * header.channels,
                           box.size.width * header.channels, pixels);
      ++y;
    }
  }
}

// libjpeg turns YCCK into CMYK, but CMYK into nothing else.
void JpegDecoder::read_ink_rows(std::uint8_t* pixels) {
  JSAMPARRAY row = jpeg_.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&jpeg_), JPOOL_IMAGE,
                                           jpeg_.output_width * 4, 1);
  // Adobe's files hold the light that each ink leaves, and others the ink itself.
  const unsigned invert = jpeg_.saw_Adobe_marker != 0 ? 0 : 0xff;
  while (jpeg_.output_scanline < jpeg_.output_height) {
    jpeg_read_scanlines(&jpeg_, row, 1);
    for (const JSAMPLE* inks = *row; inks < *row + header.size.width * 4; inks += 4) {
      for (int channel = 0; channel < 3; ++channel) {
        const unsigned light = (inks[channel] ^ invert) * (inks[3] ^ invert);
        *pixels++ = static_cast<std::uint8_t>((light + 127) / 255);
      }
    }
  }
}

}  // namespace headrace::image
