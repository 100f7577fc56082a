// stb_image reads the pixels. It would make up those that a cut file lacks, and it gives no
// indices, so the file's length is checked here and its palette is looked up here.

#include "lib/image/bmp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <headrace/error.hpp>
#include <string>
#include <vector>

#include "lib/image/palette.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_LINEAR
#define STBI_NO_SIMD
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#include <stb/stb_image.h>

namespace headrace::image {
namespace {

/// A little-endian number in the headers, by its place in the file.
struct BmpField {
  std::uint32_t in(std::string_view file) const {
    std::uint32_t value = 0;
    for (std::size_t i = bytes; i-- > 0;)
      value = value << 8U | static_cast<std::uint8_t>(file[start + i]);
    return value;
  }

  void set(std::string& file, std::size_t value) const {
    for (std::size_t i = 0; i < bytes; ++i) file[start + i] = static_cast<char>(value >> (8 * i));
  }

  std::size_t start;
  std::size_t bytes;
};

namespace bmp {

constexpr BmpField pixels_start{10, 4};
constexpr BmpField info_size{14, 4};  // Of the second header, which starts with this.
constexpr BmpField width{18, 4};
constexpr BmpField height{22, 4};  // Negative if the top row comes first.
constexpr BmpField pixel_bits{28, 2};
constexpr BmpField compression{30, 4};
constexpr BmpField alpha_mask{66, 4};

constexpr std::size_t least_info_size = 40;
constexpr std::size_t masks_start = info_size.start + least_info_size;
constexpr std::uint32_t plain = 0;
constexpr std::uint32_t with_masks = 3;

}  // namespace bmp

class BmpDecoder final : public Decoder {
 public:
  BmpDecoder(std::string_view bytes, Wanted wanted) : file_(bytes) {
    if (bmp::info_size.in(file_) < bmp::least_info_size) fail("it has the header of OS/2");
    if (file_.size() < bmp::masks_start) fail("it is truncated");
    bits_ = bmp::pixel_bits.in(file_);
    has_masks_ = bmp::compression.in(file_) == bmp::with_masks;
    if (!has_masks_ && bmp::compression.in(file_) != bmp::plain) {
      fail("it is compressed, and only uncompressed ones are read");
    }
    header.size = {std::abs(std::int64_t{static_cast<std::int32_t>(bmp::height.in(file_))}),
                   static_cast<std::int32_t>(bmp::width.in(file_))};
    check_header();
    const bool has_alpha =
        has_masks_ && bmp::info_size.in(file_) >= 56 && bmp::alpha_mask.in(file_) != 0;
    if (has_palette()) palette_ = wanted == Wanted::indices ? Palette::of_indices() : own_palette();
    header.channels = has_palette() && palette_.is_grey() ? 1 : (has_alpha ? 4 : 3);
  }

  void read(std::uint8_t* pixels) override {
    const std::int64_t count = header.size.height * header.size.width;
    const std::string file = usual_file();
    const int channels = std::max(header.channels, 3);
    int ignored = 0;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> decoded(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()),
                              static_cast<int>(file.size()), &ignored, &ignored, &ignored,
                              channels),
        stbi_image_free);
    if (!decoded) fail(stbi_failure_reason());
    if (!has_palette()) {
      std::copy_n(decoded.get(), count * channels, pixels);
      return;
    }
    std::vector<std::uint8_t> indices(count);
    for (std::int64_t i = 0; i < count; ++i) indices[i] = decoded.get()[i * channels];
    palette_.look_up(indices, header.channels, pixels);
  }

 private:
  [[noreturn]] static void fail(std::string_view reason) {
    throw Error(fmt::format("cannot decode the BMP image: {}.", reason));
  }

  bool has_palette() const { return bits_ <= 8; }
  std::size_t headers_end() const { return bmp::info_size.start + bmp::info_size.in(file_); }
  std::int64_t row_bytes() const { return (header.size.width * bits_ + 31) / 32 * 4; }

  /// Red, green, blue and perhaps alpha. They follow a short header, and are part of a long one.
  std::size_t masks_bytes() const {
    return !has_masks_ ? 0 : (bmp::info_size.in(file_) < 56 ? 12 : 16);
  }

  void check_header() const {
    constexpr std::array<std::int64_t, 6> depths{1, 4, 8, 16, 24, 32};
    const std::size_t start = bmp::pixels_start.in(file_);
    if (std::ranges::count(depths, bits_) == 0 || (has_masks_ && bits_ != 16 && bits_ != 32) ||
        header.size.width <= 0 || header.size.height == 0 ||
        start < std::max(headers_end(), bmp::masks_start + masks_bytes())) {
      fail("its header is damaged");
    }
    if (start > file_.size() ||
        header.size.height > std::ssize(file_.substr(start)) / row_bytes()) {
      fail("it is truncated");
    }
    if (file_.size() > INT_MAX / 2) fail("it is larger than 1 GiB");
  }

  /// The same pixels after the one kind of header that all versions of stb_image read properly,
  /// with no gap. In its palette, each colour's red is its index.
  std::string usual_file() const {
    constexpr std::size_t usual_info_size = 108;
    std::string file(file_.substr(0, bmp::masks_start + masks_bytes()));
    file.resize(bmp::info_size.start + usual_info_size);
    for (int index = 0; has_palette() && index < 1 << bits_; ++index) {
      file.append(4, static_cast<char>(index));
    }
    bmp::info_size.set(file, usual_info_size);
    bmp::pixels_start.set(file, file.size());
    return file.append(file_.substr(bmp::pixels_start.in(file_), header.size.height * row_bytes()));
  }

  Palette own_palette() const {
    const std::size_t count =
        std::min<std::size_t>((bmp::pixels_start.in(file_)-headers_end()) / 4, 256);
    if (count == 0) fail("it has no palette");
    const auto* blue = reinterpret_cast<const std::uint8_t*>(&file_[headers_end()]);
    Palette colours;
    for (std::size_t i = 0; i < count; ++i, blue += 4)
      colours[i] = {blue[2], blue[1], blue[0], 255};
    return colours;
  }

  std::string_view file_;
  std::int64_t bits_ = 0;
  bool has_masks_ = false;
  Palette palette_;
};

}  // namespace

bool starts_as_bmp(std::string_view bytes) {
  constexpr std::array<std::uint32_t, 6> sizes{12, 40, 52, 56, 108, 124};
  return bytes.starts_with("BM") && bytes.size() >= bmp::info_size.start + bmp::info_size.bytes &&
         std::ranges::count(sizes, bmp::info_size.in(bytes)) > 0;
}

std::unique_ptr<Decoder> open_bmp(std::string_view bytes, Wanted wanted) {
  return std::make_unique<BmpDecoder>(bytes, wanted);
}

}  // namespace headrace::image
