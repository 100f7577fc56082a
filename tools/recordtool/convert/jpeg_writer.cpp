#include "recordtool/convert/jpeg_writer.hpp"

#include <fmt/format.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <headrace/error.hpp>
#include <new>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

namespace headrace::recordtool {
namespace {

// jpeg_mem_dest() would leave its caller with a stale pointer if writing failed.
class JpegWriter {
 public:
  explicit JpegWriter(std::string_view exif) {
    if (!exif.empty()) exif_segment_.assign("Exif\0\0", 6).append(exif);
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = fail;
    destination_.init_destination = [](j_compress_ptr) {};
    destination_.empty_output_buffer = grow;
    destination_.term_destination = [](j_compress_ptr) {};
    destination_.next_output_byte = reinterpret_cast<JOCTET*>(bytes_.data());
    destination_.free_in_buffer = bytes_.size();
  }
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&jpeg_); }

  std::string write(const Tensor& image, int quality) && {
    if (setjmp(on_failure_) != 0) {
      throw Error(fmt::format("cannot encode a JPEG image: {}.", failure_.data()));
    }
    write_pixels(image.values<std::uint8_t>().data(), image.shape(), quality);
    bytes_.resize(bytes_.size() - destination_.free_in_buffer);
    return std::move(bytes_);
  }

 private:
  // libjpeg reports errors by longjmp, so nothing here may have a destructor.
  void write_pixels(const std::uint8_t* pixels, const Shape& shape, int quality) {
    jpeg_create_compress(&jpeg_);
    jpeg_.dest = &destination_;
    jpeg_.image_height = static_cast<JDIMENSION>(shape[0]);
    jpeg_.image_width = static_cast<JDIMENSION>(shape[1]);
    jpeg_.input_components = static_cast<int>(shape[2]);
    jpeg_.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    jpeg_.optimize_coding = TRUE;
    jpeg_start_compress(&jpeg_, TRUE);
    if (!exif_segment_.empty()) {
      jpeg_write_marker(&jpeg_, JPEG_APP0 + 1,
                        reinterpret_cast<const JOCTET*>(exif_segment_.data()),
                        static_cast<unsigned>(exif_segment_.size()));
    }
    for (std::int64_t y = 0; y < shape[0]; ++y) {
      auto* row = const_cast<JSAMPLE*>(pixels + y * shape[1] * shape[2]);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
  }

  static boolean grow(j_compress_ptr jpeg) {
    JpegWriter& writer = *static_cast<JpegWriter*>(jpeg->client_data);
    const std::size_t full = writer.bytes_.size();
    try {
      writer.bytes_.resize(2 * full);
      jpeg->dest->next_output_byte = reinterpret_cast<JOCTET*>(&writer.bytes_[full]);
      jpeg->dest->free_in_buffer = full;
      return TRUE;
    } catch (const std::bad_alloc&) {
      return FALSE;
    }
  }

  [[noreturn]] static void fail(j_common_ptr jpeg) {
    JpegWriter& writer = *static_cast<JpegWriter*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, writer.failure_.data());
    std::longjmp(writer.on_failure_, 1);
  }

  std::string exif_segment_;
  std::string bytes_ = std::string(4096, '\0');
  std::jmp_buf on_failure_{};
  std::array<char, JMSG_LENGTH_MAX> failure_{};
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct jpeg_{};
};

}  // namespace

std::string encode_jpeg(const Tensor& image, int quality, std::string_view exif) {
  return JpegWriter(exif).write(image, quality);
}

}  // namespace headrace::recordtool
