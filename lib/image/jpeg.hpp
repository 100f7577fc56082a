#pragma once

#include <array>
#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <string_view>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

#include "lib/image/decoder.hpp"

namespace headrace::image {

class JpegDecoder final : public Decoder {
 public:
  JpegDecoder(std::string_view bytes, Wanted wanted);

  void read(std::uint8_t* pixels) override;
  bool read_box(const Box& box, std::uint8_t* pixels) override;
  int most_reduction() const override { return 8; }
  void reduce(int factor) override;

 private:
  // A type of its own, so that it is freed when the constructor throws.
  struct Decompressor : jpeg_decompress_struct {
    Decompressor() : jpeg_decompress_struct() {}
    Decompressor(const Decompressor&) = delete;
    Decompressor& operator=(const Decompressor&) = delete;
    ~Decompressor() { jpeg_destroy_decompress(this); }
  };

  [[noreturn]] static void fail(j_common_ptr jpeg);
  [[noreturn]] static void fail_with(j_common_ptr jpeg, std::string_view reason);
  static void judge_warning(j_common_ptr jpeg, int level);
  static void limit_scans(j_common_ptr jpeg);
  template <class Calls>
  void guarded(Calls calls);
  template <class Calls>
  bool try_shortcut(Calls calls);
  void read_header();
  void start_again();
  void read_whole(std::uint8_t* pixels, bool may_be_quick);
  void read_rows(std::uint8_t* pixels);
  void read_box_rows(const Box& box, std::uint8_t* pixels, bool may_be_quick);
  void read_ink_rows(std::uint8_t* pixels);

  std::jmp_buf on_failure_{};
  std::array<char, JMSG_LENGTH_MAX> failure_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  Decompressor jpeg_;
  std::string_view bytes_;
  bool grey_;
};

}  // namespace headrace::image
