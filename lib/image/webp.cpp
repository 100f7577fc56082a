#include "lib/image/webp.hpp"

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <headrace/error.hpp>

namespace headrace::image {
namespace {

class WebpDecoder final : public Decoder {
 public:
  explicit WebpDecoder(std::string_view bytes) {
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    file_.reset(WebPDemux(&data));
    // Its iterators only point into the file, and have nothing to release.
    if (!file_ || WebPDemuxGetFrame(file_.get(), 1, &frame_) == 0) fail();
    header.size = {WebPDemuxGetI(file_.get(), WEBP_FF_CANVAS_HEIGHT),
                   WebPDemuxGetI(file_.get(), WEBP_FF_CANVAS_WIDTH)};
    const bool has_alpha = (WebPDemuxGetI(file_.get(), WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0;
    header.channels = has_alpha || frame_.has_alpha != 0 ? 4 : 3;
    header.exif = find_exif_chunk();
  }

  void read(std::uint8_t* pixels) override {
    const std::int64_t row_bytes = header.size.width * header.channels;
    const std::int64_t all_bytes = header.size.height * row_bytes;
    if (Size{frame_.height, frame_.width} != header.size) std::fill_n(pixels, all_bytes, 0);
    const std::int64_t corner =
        frame_.y_offset * row_bytes + std::int64_t{frame_.x_offset} * header.channels;
    const auto decode_into = header.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
    if (decode_into(frame_.fragment.bytes, frame_.fragment.size, pixels + corner,
                    all_bytes - corner, static_cast<int>(row_bytes)) == nullptr) {
      fail();
    }
  }

 private:
  [[noreturn]] static void fail() {
    throw Error("cannot decode the WebP image: it is truncated or damaged.");
  }

  std::span<const std::uint8_t> find_exif_chunk() const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(file_.get(), "EXIF", 1, &found) == 0) return {};
    const std::span exif(found.chunk.bytes, found.chunk.size);
    // Some writers keep the prefix that it has in a JPEG file.
    constexpr std::string_view prefix("Exif\0\0", 6);
    const std::string_view text(reinterpret_cast<const char*>(exif.data()), exif.size());
    return exif.subspan(text.starts_with(prefix) ? prefix.size() : 0);
  }

  std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file_{nullptr, WebPDemuxDelete};
  WebPIterator frame_{};
};

}  // namespace

std::unique_ptr<Decoder> open_webp(std::string_view bytes) {
  return std::make_unique<WebpDecoder>(bytes);
}

}  // namespace headrace::image
