#include "record/compression/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

namespace headrace {
namespace {

constexpr std::size_t compressed_block_size = std::size_t{64} << 10U;

int window_bits(Compression compression) {
  return compression == Compression::gzip ? MAX_WBITS + 16 : MAX_WBITS;
}

}  // namespace

bool starts_like_zlib(std::string_view start) {
  if (start.size() < 2) return false;
  const unsigned method = static_cast<unsigned char>(start[0]);
  const unsigned flags = static_cast<unsigned char>(start[1]);
  return (method & 0x8fU) == Z_DEFLATED && (method << 8U | flags) % 31 == 0;
}

Ending try_to_inflate(std::string_view start) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(start.data());
  stream.avail_in = static_cast<uInt>(start.size());
  std::array<Bytef, 4096> discarded{};
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status == Z_STREAM_END) return Ending::clean;
  return status == Z_BUF_ERROR ? Ending::truncated : Ending::corrupt;
}

Inflater::Inflater(const File& file, Compression compression)
    : file_(file), quick_(std::in_place, file, compression), stream_(std::make_unique<z_stream>()) {
  if (inflateInit2(stream_.get(), window_bits(compression)) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

std::size_t Inflater::read(std::span<char> into) {
  if (!quick_) return read_with_zlib(into);
  const std::size_t written = quick_->read(into);
  if (written == into.size() || quick_->is_done()) return written;
  hand_over_to_zlib();
  return written + read_with_zlib(into.subspan(written));
}

void Inflater::hand_over_to_zlib() {
  input_.resize(compressed_block_size);
  std::vector<char> repeated(compressed_block_size);
  for (std::size_t left = quick_->bytes_written(); left > 0 && !ended_;) {
    left -= read_with_zlib(std::span(repeated).first(std::min(left, repeated.size())));
  }
  quick_.reset();
}

std::size_t Inflater::read_with_zlib(std::span<char> into) {
  stream_->next_out = reinterpret_cast<Bytef*>(into.data());
  stream_->avail_out = static_cast<uInt>(into.size());
  while (stream_->avail_out > 0 && !ended_) {
    const bool has_input = stream_->avail_in > 0 || refill_input();
    if (between_members_ && !has_input) {
      ended_ = true;
      break;
    }
    // Even with no input left, zlib may hold output.
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_STREAM_END) {
      inflateReset(stream_.get());
    } else if (status != Z_OK) {
      ended_ = true;
      ending_ = status == Z_BUF_ERROR ? Ending::truncated : Ending::corrupt;
    }
  }
  return into.size() - stream_->avail_out;
}

std::int64_t Inflater::bytes_consumed() const { return offset_ - stream_->avail_in; }

bool Inflater::refill_input() {
  stream_->next_in = reinterpret_cast<const Bytef*>(input_.data());
  stream_->avail_in = static_cast<uInt>(file_.read(offset_, input_));
  offset_ += stream_->avail_in;
  return stream_->avail_in > 0;
}

Deflater::Deflater(NewFile& file, Compression compression)
    : file_(file), output_(compressed_block_size), stream_(std::make_unique<z_stream>()) {
  if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits(compression),
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Deflater::~Deflater() { deflateEnd(stream_.get()); }

void Deflater::write(std::string_view bytes) {
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  run(Z_NO_FLUSH);
}

void Deflater::finish() { run(Z_FINISH); }

void Deflater::run(int flush) {
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(output_.data());
    stream_->avail_out = static_cast<uInt>(output_.size());
    deflate(stream_.get(), flush);  // It can fail only for want of progress, which ends the loop.
    file_.write({output_.data(), output_.size() - stream_->avail_out});
  } while (stream_->avail_out == 0);
}

}  // namespace headrace
