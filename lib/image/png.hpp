#pragma once

#include <png.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "lib/image/decoder.hpp"

namespace headrace::image {

class PngDecoder final : public Decoder {
 public:
  PngDecoder(std::string_view bytes, Wanted wanted);

  void read(std::uint8_t* pixels) override;
  void read_16_bits(std::uint16_t* pixels) override;

 private:
  // A member of its own, so that it is freed when the constructor throws.
  struct Handles {
    Handles() = default;
    Handles(const Handles&) = delete;
    Handles& operator=(const Handles&) = delete;
    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  static void supply_bytes(png_structp png, png_bytep into, std::size_t count);
  [[noreturn]] static void fail(png_structp png, png_const_charp message);
  template <class Calls>
  void guarded(Calls calls);
  void read_header();
  void read_rows(std::uint8_t* pixels, std::size_t value_bytes) const;

  std::string_view unread_;
  std::array<char, 200> failure_{};
  Handles handles_;
  bool gives_indices_;
  bool is_plain_ = false;
};

}  // namespace headrace::image
