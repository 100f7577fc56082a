#pragma once

// Writing and reading JPEG files with libjpeg alone, to hold the quick ways against.

#include <cstdio>
#include <headrace/tensor.hpp>
#include <string>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

namespace headrace::testing {

struct JpegStyle {
  int across = 2;  ///< So many pixels share a sample of colour.
  int down = 2;
  int quality = 75;
  unsigned restart_interval = 0;
  bool has_own_codes = false;
};

/// From grey or RGB.
inline std::string jpeg_of(Tensor image, const JpegStyle& style = {}) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string bytes(3 * image.size() + 10'000, 0);
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_height = image.shape()[0];
  jpeg.image_width = image.shape()[1];
  jpeg.input_components = static_cast<int>(image.shape()[2]);
  jpeg.in_color_space = jpeg.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, style.quality, TRUE);
  jpeg.comp_info[0].h_samp_factor = style.across;
  jpeg.comp_info[0].v_samp_factor = style.down;
  jpeg.restart_interval = style.restart_interval;
  jpeg.optimize_coding = style.has_own_codes ? TRUE : FALSE;
  jpeg_start_compress(&jpeg, TRUE);
  for (std::size_t first = 0; first < image.size(); first += image.size() / jpeg.image_height) {
    JSAMPROW row = &image.values<std::uint8_t>()[first];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return bytes.substr(0, size);
}

/// Passes over warnings, and stops the program at an error.
inline Tensor read_with_libjpeg(std::string_view bytes, int reduction = 1) {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg.scale_denom = reduction;
  jpeg_start_decompress(&jpeg);
  Tensor image(DType::uint8, {jpeg.output_height, jpeg.output_width, jpeg.output_components});
  for (std::size_t first = 0; first < image.size(); first += image.size() / jpeg.output_height) {
    JSAMPROW row = &image.values<std::uint8_t>()[first];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);
  return image;
}

}  // namespace headrace::testing
