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
  /// The file should be open to read forwards.
  ByteStream(std::unique_ptr<File> file, Compression compression);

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
  Ending ending() const {
    return inflater_ && !has_passed_ending_ ? inflater_->ending() : Ending::clean;
  }

  /// Moves past all that is left, and past an ending that is not clean, which then is. That ending
  /// counts as a byte, so that an offset tells whether it has been reported.
  void pass_ending();

  /// About how many more bytes the stream would have had, if it had not been corrupt.
  double hidden_bytes() const;

 private:
  void fill(std::size_t size);
  std::size_t read(std::span<char> into);

  std::unique_ptr<File> file_;
  Compression compression_;
  std::unique_ptr<Inflater> inflater_;
  bool has_passed_ending_ = false;
  std::vector<char> buffer_;
  std::size_t block_size_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace headrace
