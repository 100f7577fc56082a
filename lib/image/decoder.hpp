#pragma once

// The contract between decode() and the decoder of each format.

#include <cstdint>
#include <span>

#include "lib/image/image.hpp"

namespace headrace::image {

/// What a decoder learns before it reads any pixels, or takes memory for them.
struct Header {
  Size size{};
  int channels = 0;  ///< That read() writes: grey, grey and alpha, RGB or RGBA.
  bool has_16_bits = false;
  std::span<const std::uint8_t> exif{};  ///< From the TIFF byte-order mark on, or empty.
};

/// What the pixels are read for. Header::channels shows what a decoder has made of that.
enum class Wanted : std::uint8_t {
  colours,
  grey,     ///< It may skip the file's colour, which is faster than dropping it later.
  indices,  ///< A palette's indices or a grey file's levels, unscaled, and with no alpha added.
};

/// Reads one file, whose bytes must outlive it. The constructor reads the header, and then one call
/// may read pixels, in the orientation that the file stores. All throw Error.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual void read(std::uint8_t* pixels) = 0;

  /// Only for a file that has 16 bits a channel.
  virtual void read_16_bits(std::uint16_t* /*pixels*/) {}

  /// Writes the same pixels of a box as read() would, but skips most work on the others, and so
  /// does not notice damage below the box. Returns false, having done nothing, if the file does not
  /// suit.
  virtual bool read_box(const Box& /*box*/, std::uint8_t* /*pixels*/) { return false; }

  /// reduce() divides the header's size by a power of two up to this, and rounds up.
  virtual int most_reduction() const { return 1; }
  virtual void reduce(int /*factor*/) {}

  Header header;
};

}  // namespace headrace::image
