#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace headrace::tiff {

/// A TIFF file in memory, open at its only page. The bytes must outlive it. Failures throw Error.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* handle() const { return handle_.get(); }

  /// A tag's value or its default, or else 0. `Value` must be the type that libtiff gives it.
  template <class Value>
  Value tag(std::uint32_t number) const {
    Value value{};
    TIFFGetFieldDefaulted(handle(), number, &value);
    return value;
  }

  /// Throws unless a call `succeeded` without complaint. Some codecs complain and go on, with
  /// pixels that they made up.
  void check(bool succeeded) const;

 private:
  void open();
  void turn_to_only_page() const;

  std::string_view bytes_;
  std::uint64_t position_ = 0;
  bool ran_out_ = false;
  std::string complaint_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFClose};
};

[[noreturn]] void refuse_tiff(std::string_view reason);

}  // namespace headrace::tiff
