#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/file.hpp"
#include "record/compression/compression.hpp"

namespace headrace {

/// A window that slides forward over a file's bytes, decompressed if need be. It checks each block
/// for a change to the file before it shows any of it, so a change never passes for damage.
class ByteStream {
 public:
  /// The file should be open to read forwards. `recognise` tells the compression from the first
  /// bytes.
  ByteStream(std::unique_ptr<File> file, Compression (*recognise)(std::string_view start));

  /// All buffered bytes from the current offset: at least `size`, unless the stream ends first.
  /// They stay valid until the next peek. Memory follows the bytes found, not those asked for.
  std::string_view peek(std::size_t size) {
    if (end_ - begin_ < size) fill(size);
    return {buffer_.data() + begin_, end_ - begin_};
  }

  /// Moves past bytes that peek() has returned.
  void advance(std::size_t size) {
    begin_ += size;
    offset_ += static_cast<std::int64_t>(size);
  }

  /// Moves forward by any distance. Throws Error if the stream ends first.
  void skip_to(std::int64_t offset);

  std::int64_t offset() const { return offset_; }
  Compression compression() const { return compression_; }
  const File& file() const { return *file_; }

  /// The bytes left, which only a plain file knows.
  std::optional<std::uint64_t> remaining() const {
    if (inflater_) return {};
    return std::max<std::int64_t>(file_->size() - offset_, 0);
  }

  /// Meaningful once peek() has come up short.
  Ending ending() const { return inflater_ ? inflater_->ending() : Ending::clean; }

 private:
  void fill(std::size_t size);
  std::size_t read(std::span<char> into);

  std::unique_ptr<File> file_;
  Compression compression_;
  std::optional<Inflater> inflater_;
  std::vector<char> buffer_;
  std::size_t block_size_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace headrace
