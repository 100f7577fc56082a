#pragma once

#include <cstdint>
#include <headrace/record.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/file.hpp"
#include "record/compression/quick_inflater.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's own name.

namespace headrace {

/// Why a stream gives no more bytes.
enum class Ending { clean, truncated, corrupt };

/// Whether the first two bytes are a zlib header.
bool starts_like_zlib(std::string_view start);

/// How a zlib stream of just these few bytes would end.
Ending try_to_inflate(std::string_view start);

/// Decompresses a file of one or more gzip members or zlib streams. Where the quick inflater
/// gives up, zlib starts the file again, saves what can be saved, and says what is wrong.
class Inflater {
 public:
  Inflater(const File& file, Compression compression);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Returns how many bytes it wrote, which is fewer than asked only at the ending.
  std::size_t read(std::span<char> into);

  Ending ending() const { return ending_; }

  /// How much of the file came before an ending that is not clean.
  std::int64_t bytes_consumed() const;

 private:
  void hand_over_to_zlib();
  std::size_t read_with_zlib(std::span<char> into);
  bool refill_input();

  const File& file_;
  std::optional<QuickInflater> quick_;
  std::int64_t offset_ = 0;
  std::vector<char> input_;
  std::unique_ptr<z_stream_s> stream_;
  bool between_members_ = false;
  bool ended_ = false;
  Ending ending_ = Ending::clean;
};

/// Compresses into a file.
class Deflater {
 public:
  Deflater(NewFile& file, Compression compression);
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater();

  void write(std::string_view bytes);
  void finish();

 private:
  void run(int flush);

  NewFile& file_;
  std::vector<char> output_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace headrace
