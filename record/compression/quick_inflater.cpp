#include "record/compression/quick_inflater.hpp"

#include <isa-l/igzip_lib.h>

namespace headrace {

QuickInflater::QuickInflater(const File& file, Compression compression)
    : file_(file),
      compression_(compression),
      input_(std::size_t{128} << 10U),
      state_(std::make_unique<inflate_state>()) {
  isal_inflate_init(state_.get());
}

QuickInflater::~QuickInflater() = default;

std::size_t QuickInflater::read(std::span<char> into) {
  state_->next_out = reinterpret_cast<std::uint8_t*>(into.data());
  state_->avail_out = static_cast<std::uint32_t>(into.size());
  while (state_->avail_out > 0 && progress_ != Progress::done && progress_ != Progress::in_doubt) {
    progress_ = progress_ == Progress::in_member ? inflate_some() : start_member();
  }
  const std::size_t written = into.size() - state_->avail_out;
  bytes_written_ += static_cast<std::int64_t>(written);
  return written;
}

QuickInflater::Progress QuickInflater::start_member() {
  const int bytes_taken_early = state_->read_in_length / 8;
  const std::int64_t start = input_end_ - state_->avail_in - bytes_taken_early;
  if (start == file_.size()) return Progress::done;
  constexpr std::uint32_t usual_header_limit = 1024;
  if (bytes_taken_early > 0 || state_->avail_in < usual_header_limit) read_input(start);
  isal_inflate_reset(state_.get());

  if (compression_ == Compression::gzip) {
    isal_gzip_header header{};
    if (isal_read_gzip_header(state_.get(), &header) != ISAL_DECOMP_OK) return Progress::in_doubt;
    state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
  } else {
    isal_zlib_header header{};
    if (isal_read_zlib_header(state_.get(), &header) != ISAL_DECOMP_OK || header.dict_flag != 0) {
      return Progress::in_doubt;
    }
    state_->crc_flag = ISAL_ZLIB_NO_HDR_VER;
  }
  return Progress::in_member;
}

QuickInflater::Progress QuickInflater::inflate_some() {
  if (state_->avail_in == 0) read_input(input_end_);
  const std::uint32_t input_before = state_->avail_in;
  const std::uint32_t room_before = state_->avail_out;
  if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) {
    // It counts a copy from before the stream's start as written, so none of this output is safe.
    state_->avail_out = room_before;
    return Progress::in_doubt;
  }
  if (state_->block_state == ISAL_BLOCK_FINISH) return Progress::between_members;
  const bool has_moved = state_->avail_in != input_before || state_->avail_out != room_before;
  return has_moved ? Progress::in_member : Progress::in_doubt;
}

void QuickInflater::read_input(std::int64_t offset) {
  state_->next_in = reinterpret_cast<std::uint8_t*>(input_.data());
  state_->avail_in = static_cast<std::uint32_t>(file_.read(offset, input_));
  input_end_ = offset + state_->avail_in;
}

}  // namespace headrace
