#include "record/compression/stream.hpp"

#include <cstring>
#include <headrace/error.hpp>
#include <utility>

namespace headrace {
namespace {

// Reads start small, for peeking at a file or hopping from header to header, and double while the
// reader stays sequential. The largest still fits in a core's L2 cache.
constexpr std::size_t smallest_block = std::size_t{4} << 10U;
constexpr std::size_t largest_block = std::size_t{256} << 10U;

}  // namespace

ByteStream::ByteStream(std::unique_ptr<File> file, Compression compression)
    : file_(std::move(file)), compression_(compression), block_size_(smallest_block) {
  if (compression != Compression::none) inflater_ = std::make_unique<Inflater>(*file_, compression);
}

void ByteStream::skip_to(std::int64_t offset) {
  const std::int64_t read_up_to = offset_ + static_cast<std::int64_t>(end_ - begin_);
  if (!inflater_ && offset > read_up_to && offset <= file_->size()) {
    if (offset - read_up_to > static_cast<std::int64_t>(smallest_block))
      block_size_ = smallest_block;
    begin_ = end_;
    offset_ = offset;
  }
  while (offset_ < offset) {
    const std::size_t available = peek(1).size();
    if (available > 0) {
      advance(std::min<std::size_t>(available, offset - offset_));
    } else if (ending() != Ending::clean) {
      pass_ending();
    } else {
      throw Error({}, "the file ends before this place.",
                  {.file = file_->path(), .offset = offset});
    }
  }
}

void ByteStream::pass_ending() {
  advance(end_ - begin_);
  ++offset_;
  has_passed_ending_ = true;
}

double ByteStream::hidden_bytes() const {
  if (!has_passed_ending_) return 0;
  const auto consumed = static_cast<double>(std::max<std::int64_t>(inflater_->bytes_consumed(), 1));
  const double ratio = std::max(static_cast<double>(offset_) / consumed, 1.0);
  return ratio * (static_cast<double>(file_->size()) - consumed);
}

void ByteStream::fill(std::size_t size) {
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  while (end_ < size) {
    // A compressed file's claims are unproven, so the buffer at most doubles on their word.
    const std::size_t believed = std::min<std::uint64_t>(size, remaining().value_or(2 * end_));
    const std::size_t wanted = std::max(believed, end_ + block_size_);
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    block_size_ = std::min(2 * block_size_, largest_block);
    end_ += read(std::span(buffer_).subspan(end_, wanted - end_));
    if (end_ < wanted) return;
  }
}

std::size_t ByteStream::read(std::span<char> into) {
  const std::size_t size = inflater_ ? inflater_->read(into)
                                     : file_->read(offset_ + static_cast<std::int64_t>(end_), into);
  file_->check_unchanged();
  return size;
}

}  // namespace headrace
