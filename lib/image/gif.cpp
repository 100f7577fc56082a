#include "lib/image/gif.hpp"

#include <fmt/format.h>
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <utility>
#include <vector>

#include "lib/image/palette.hpp"

namespace headrace::image {
namespace {

class GifDecoder final : public Decoder {
 public:
  GifDecoder(std::string_view bytes, Wanted wanted) : unread_(bytes) {
    int error = 0;
    file_.reset(DGifOpen(this, supply_bytes, &error));
    if (!file_) fail(GifErrorString(error));
    if (!find_frame()) fail("it has no frame");
    const GifImageDesc& frame = file_->Image;
    if (frame.Width <= 0 || frame.Height <= 0) fail("its first frame has no pixels");
    // As in browsers, the screen grows to hold the first frame.
    header.size = {std::max(file_->SHeight, frame.Top + frame.Height),
                   std::max(file_->SWidth, frame.Left + frame.Width)};
    header.channels = wanted == Wanted::indices ? 1 : (transparent_ < 0 ? 3 : 4);
  }

  void read(std::uint8_t* pixels) override {
    const auto background = static_cast<std::uint8_t>(std::max(transparent_, 0));
    std::vector<std::uint8_t> indices(header.size.height * header.size.width, background);
    read_rows(indices.data());
    palette().look_up(indices, header.channels, pixels);
    while (find_frame()) skip_pixels();  // A file cut after its first frame is still a cut file.
  }

 private:
  struct Close {
    void operator()(GifFileType* file) const { DGifCloseFile(file, nullptr); }
  };

  static int supply_bytes(GifFileType* file, GifByteType* into, int count) {
    auto& decoder = *static_cast<GifDecoder*>(file->UserData);
    const std::size_t copied = decoder.unread_.copy(reinterpret_cast<char*>(into), count);
    decoder.unread_.remove_prefix(copied);
    decoder.is_cut_ |= std::cmp_less(copied, count);
    return static_cast<int>(copied);
  }

  [[noreturn]] void fail(const char* reason) const {
    if (reason == nullptr) reason = "it is damaged";
    throw Error(
        fmt::format("cannot decode the GIF image: {}.", is_cut_ ? "it is truncated" : reason));
  }

  void require(int result) const {
    if (result != GIF_OK || is_cut_) fail(GifErrorString(file_->Error));
  }

  /// Reads up to the pixels of the next frame. False at the file's end.
  bool find_frame() {
    for (GifRecordType type{};;) {
      require(DGifGetRecordType(file_.get(), &type));
      if (type == TERMINATE_RECORD_TYPE) return false;
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      read_extension();
    }
    require(DGifGetImageHeader(file_.get()));
    return true;
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;  // Its length, and then its bytes.
    require(DGifGetExtension(file_.get(), &code, &block));
    GraphicsControlBlock control{};
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      transparent_ = control.TransparentColor;
    }
    while (block != nullptr) require(DGifGetExtensionNext(file_.get(), &block));
  }

  void skip_pixels() {
    int code_size = 0;
    GifByteType* block = nullptr;
    require(DGifGetCode(file_.get(), &code_size, &block));
    while (block != nullptr) require(DGifGetCodeNext(file_.get(), &block));
  }

  void read_rows(std::uint8_t* screen) {
    const GifImageDesc& frame = file_->Image;
    const auto read_pass = [&](int first, int step) {
      for (int y = first; y < frame.Height; y += step) {
        std::uint8_t* row = screen + (frame.Top + y) * header.size.width + frame.Left;
        require(DGifGetLine(file_.get(), row, frame.Width));
      }
    };
    if (!frame.Interlace) {
      read_pass(0, 1);
      return;
    }
    for (const auto& [first, step] : {std::pair{0, 8}, {4, 8}, {2, 4}, {1, 2}})
      read_pass(first, step);
  }

  Palette palette() const {
    if (header.channels == 1) return Palette::of_indices();
    const ColorMapObject* map = file_->Image.ColorMap ? file_->Image.ColorMap : file_->SColorMap;
    if (map == nullptr) fail("it has no palette");
    Palette colours;
    for (int i = 0; i < map->ColorCount; ++i) {
      colours[i] = {map->Colors[i].Red, map->Colors[i].Green, map->Colors[i].Blue, 255};
    }
    if (transparent_ >= 0) colours[transparent_][3] = 0;
    return colours;
  }

  std::string_view unread_;
  bool is_cut_ = false;
  std::unique_ptr<GifFileType, Close> file_;
  int transparent_ = NO_TRANSPARENT_COLOR;
};

}  // namespace

std::unique_ptr<Decoder> open_gif(std::string_view bytes, Wanted wanted) {
  return std::make_unique<GifDecoder>(bytes, wanted);
}

}  // namespace headrace::image
