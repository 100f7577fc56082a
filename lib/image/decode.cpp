#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <tuple>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "lib/image/bmp.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/open_file.hpp"

namespace headrace::image {
namespace {

/// Calls `work`, and says in its errors which of the files it was about.
template <class Work>
decltype(auto) for_frame(const Tensor& files, std::size_t frame, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (files.shape().rank() == 0) throw;
    throw Error(
        fmt::format("frame {}: {}", with_commas(static_cast<std::int64_t>(frame)), error.reason()));
  }
}

Shape stacked_as(const Shape& files, const Shape& frame) {
  std::vector<std::int64_t> sizes(files.begin(), files.end());
  sizes.insert(sizes.end(), frame.begin(), frame.end());
  return Shape(sizes);
}

}  // namespace

std::optional<Format> format_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return Format::png;
  if (bytes.starts_with("\xff\xd8\xff")) return Format::jpeg;
  if (bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP") {
    return Format::webp;
  }
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return Format::gif;
  if (starts_as_bmp(bytes)) return Format::bmp;
  return std::nullopt;
}

std::string_view name_of(Format format) {
  constexpr std::array names{"png", "jpeg", "webp", "gif", "bmp"};
  return names.at(static_cast<std::size_t>(format));
}

void decode(std::string_view bytes, const Decoding& decoding, Tensor& out) {
  OpenFile file(bytes, decoding);
  file.read({.box = {.size = size_of_image(file.shape())}}, out);
}

void decode_frames(const Tensor& files, const Decoding& decoding, Tensor& out) {
  EncodedFrames frames(files, decoding);
  frames.decode({.box = {.size = size_of_image(frames.shape())}}, out);
}

EncodedFrames::EncodedFrames(const Tensor& files, const Decoding& decoding)
    : files_(files), decoding_(decoding), dtype_(decoding.dtype) {
  const std::span bytes = files.values<std::string>();
  if (bytes.empty()) {
    shape_ = stacked_as(files.shape(), {decoding.size.height, decoding.size.width,
                                        decoding.palette_indices ? 1 : decoding.channels});
    return;
  }
  first_ = for_frame(files, 0, [&] { return std::make_unique<OpenFile>(bytes[0], decoding); });
  dtype_ = first_->dtype();
  shape_ = stacked_as(files.shape(), first_->shape());

  const auto [height, width] = size_of_image(shape_);
  for (const auto& [side, found, wanted] : {std::tuple("height", height, decoding.size.height),
                                            {"width", width, decoding.size.width}}) {
    if (wanted == 0 || found == wanted) continue;
    throw Error(
        fmt::format("the image has the {} {}, where {} was declared.", side, found, wanted));
  }

  // One wrong header must not take the memory of a whole stack of such frames.
  if (height * width <= decoding.pixel_limit / std::ssize(bytes)) return;
  for (std::size_t frame = 1; frame < bytes.size(); ++frame) open_frame(frame);
}

EncodedFrames::EncodedFrames(EncodedFrames&& other) noexcept = default;
EncodedFrames::~EncodedFrames() = default;

OpenFile EncodedFrames::open_frame(std::size_t frame) const {
  OpenFile file = for_frame(
      files_, frame, [&] { return OpenFile(files_.values<std::string>()[frame], decoding_); });
  const Size size = size_of_image(shape_);
  const Shape first{size.height, size.width, channels_of_image(shape_)};
  if (file.shape() == first && file.dtype() == dtype_) return file;
  throw Error(fmt::format(
      "frame {} is {}{}, but frame 0 is {}{}. {}", with_commas(static_cast<std::int64_t>(frame)),
      file.dtype(), file.shape(), dtype_, first,
      size_of_image(file.shape()) == size ? "Give channels, to make them alike."
                                          : "The frames of one list must have one size."));
}

bool EncodedFrames::is_turned() const {
  bool turned = first_ && first_->is_turned();
  for (std::size_t frame = 1; frame < files_.size() && !turned; ++frame) {
    turned = open_frame(frame).is_turned();
  }
  return turned;
}

int EncodedFrames::reduction_up_to(int wanted) const {
  int factor = first_ ? first_->reduction_up_to(wanted) : 1;
  for (std::size_t frame = 1; frame < files_.size() && factor > 1; ++frame) {
    factor = open_frame(frame).reduction_up_to(factor);
  }
  return factor;
}

void EncodedFrames::decode(const Excerpt& excerpt, Tensor& out) {
  if (files_.shape().rank() == 0) {
    first_->read(excerpt, out);
    return;
  }
  out.reset(dtype_, with_image_size(shape_, excerpt.box.size));
  std::byte* to = out.bytes().data();
  thread_local Tensor pixels;
  for (std::size_t frame = 0; frame < files_.size(); ++frame) {
    OpenFile file = frame == 0 ? std::move(*first_) : open_frame(frame);
    for_frame(files_, frame, [&] { file.read(excerpt, pixels); });
    to = std::ranges::copy(pixels.bytes(), to).out;
  }
}

}  // namespace headrace::image
