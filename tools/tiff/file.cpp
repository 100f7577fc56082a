#include "tiff/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <headrace/error.hpp>
#include <new>
#include <optional>

#include "lib/base/text.hpp"

namespace headrace::tiff {
namespace {

constexpr tmsize_t largest_allocation = tmsize_t{1} << 30;

int keep_error(TIFF* /*file*/, void* complaint, const char* /*module*/, const char* format,
               va_list arguments) {
  std::string& first = *static_cast<std::string*>(complaint);
  std::array<char, 200> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  if (first.empty()) first = message.data();
  return 1;  // Handled, so libtiff prints nothing.
}

// Most warnings are of private tags. The fax and JPEG codecs also call lost pixels a warning.
int keep_grave_warning(TIFF* file, void* complaint, const char* module, const char* format,
                       va_list arguments) {
  const std::string_view source = module ? module : "";
  const bool grave = source.starts_with("Fax") || source == "JPEGLib";
  return grave ? keep_error(file, complaint, module, format, arguments) : 1;
}

}  // namespace

void refuse_tiff(std::string_view reason) {
  throw Error(fmt::format("cannot decode the TIFF image: {}.", reason));
}

TiffFile::TiffFile(std::string_view bytes) : bytes_(bytes) {
  open();
  turn_to_only_page();
  if (ran_out_) check(false);  // libtiff takes a cut link to the next page for the last.
  complaint_.clear();          // A bad tag that libtiff could do without costs no pixel.
}

void TiffFile::check(bool succeeded) const {
  if (succeeded && complaint_.empty()) return;
  const std::string detail = complaint_.empty() ? "" : fmt::format(" ({})", printable(complaint_));
  refuse_tiff("it is truncated, damaged or of a rare kind" + detail);
}

void TiffFile::open() {
  const auto read = [](thandle_t self, void* into, tmsize_t size) {
    TiffFile& file = *static_cast<TiffFile*>(self);
    const std::size_t start = std::min<std::uint64_t>(file.position_, file.bytes_.size());
    const std::size_t copied = file.bytes_.copy(static_cast<char*>(into), size, start);
    file.position_ += copied;
    file.ran_out_ = file.ran_out_ || static_cast<tmsize_t>(copied) < size;
    return static_cast<tmsize_t>(copied);
  };
  const auto seek = [](thandle_t self, toff_t offset, int from) -> toff_t {
    TiffFile& file = *static_cast<TiffFile*>(self);
    if (from != SEEK_CUR) file.position_ = from == SEEK_END ? file.bytes_.size() : 0;
    return file.position_ += offset;
  };
  const auto size = [](thandle_t self) -> toff_t {
    return static_cast<TiffFile*>(self)->bytes_.size();
  };
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto close = [](thandle_t) { return 0; };

  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &complaint_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_grave_warning, &complaint_);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
  handle_.reset(TIFFClientOpenExt("TIFF", "rm", this, read, write, seek, close, size, nullptr,
                                  nullptr, options.get()));
  if (!handle_) check(false);
}

// Thumbnails and masks are directories too, but not pages.
void TiffFile::turn_to_only_page() const {
  std::optional<tdir_t> page;
  while (true) {
    if ((tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      if (page) {
        throw Error(
            "the TIFF image has more than one page. Make a file of each, as `tiffsplit` does.");
      }
      page = TIFFCurrentDirectory(handle());
    }
    if (TIFFLastDirectory(handle()) != 0) break;
    if (TIFFReadDirectory(handle()) == 0) check(false);
  }
  if (TIFFSetDirectory(handle(), page.value_or(0)) == 0) check(false);
}

}  // namespace headrace::tiff
