#pragma once

#include <memory>
#include <string_view>

#include "lib/image/codec.hpp"
#include "lib/image/decoder.hpp"
#include "lib/image/rearrange.hpp"

namespace headrace::image {

/// One image file of any format, whose header has been read and found within the pixel limit. Its
/// bytes must outlive it.
class OpenFile {
 public:
  OpenFile(std::string_view bytes, const Decoding& decoding);

  /// Of the upright image.
  DType dtype() const { return dtype_; }
  Shape shape() const;

  int orientation() const;  ///< As EXIF numbers it, applied or not.
  bool is_turned() const { return needed_ != Turn(); }

  int reduction_up_to(int wanted) const;

  /// May be called once.
  void read(const Excerpt& excerpt, Tensor& out);

 private:
  void read_stored(const Box& box, Tensor& out);
  void read_whole(Tensor& out);

  std::unique_ptr<Decoder> decoder_;
  Turn needed_;
  int channels_;
  DType dtype_;
  bool gives_indices_;
  bool discards_alpha_;
};

}  // namespace headrace::image
