#pragma once

#include <cstdint>
#include <headrace/tensor.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace::image {

enum class Format : std::uint8_t { png, jpeg, webp, gif, bmp };

/// By the first bytes alone.
std::optional<Format> format_of(std::string_view bytes);

/// "png", "jpeg", "webp", "gif" or "bmp".
std::string_view name_of(Format format);

struct Decoding {
  int channels = 0;  ///< From 1 to 4, or 0 for those of the file.
  bool apply_orientation = true;
  std::int64_t pixel_limit = max_pixels;  ///< For each frame.

  /// Give uint16 for a PNG file of 16 bits, whatever `dtype` says.
  bool keep_16_bits = false;

  DType dtype = DType::uint8;    ///< Or uint16. Levels are scaled to its range.
  bool palette_indices = false;  ///< One channel of a palette's indices, or of unscaled grey.
  bool discard_alpha = false;    ///< Rather than composite it.

  Size size{};  ///< That every frame must have. A side of 0 may be any.
};

/// Decodes a file into [height, width, channels], in the memory that `out` has. Throws Error rather
/// than give any pixel that the file does not hold.
void decode(std::string_view bytes, const Decoding& decoding, Tensor& out);

/// The same for a string tensor of any shape, which gives [..., height, width, channels]. Frames of
/// unequal shape are an error. With no frames, what only a file could tell is 0.
void decode_frames(const Tensor& files, const Decoding& decoding, Tensor& out);

class OpenFile;

/// decode_frames() in two steps, for a caller that picks a part once the size is known.
class EncodedFrames {
 public:
  /// Reads the first header. `files` must outlive this.
  EncodedFrames(const Tensor& files, const Decoding& decoding);
  EncodedFrames(EncodedFrames&& other) noexcept;
  ~EncodedFrames();

  /// Of what decode_frames() would give.
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }

  /// Whether any file's EXIF orientation changes its pixels.
  bool is_turned() const;

  /// The largest power of two up to `wanted` that all the files can be reduced by as they decode.
  int reduction_up_to(int wanted) const;

  /// May be called once. It is faster than cropping afterwards, but in a JPEG file it may not
  /// notice damage below the box.
  void decode(const Excerpt& excerpt, Tensor& out);

 private:
  OpenFile open_frame(std::size_t frame) const;

  const Tensor& files_;
  Decoding decoding_;
  std::unique_ptr<OpenFile> first_;
  DType dtype_;
  Shape shape_;
};

}  // namespace headrace::image
