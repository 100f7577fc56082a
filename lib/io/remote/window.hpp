#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "lib/io/remote/object.hpp"

namespace headrace::remote {

struct Piece {
  ByteRange range;
  std::shared_ptr<const Download> download;
};

/// The adjoining pieces of one object that are here or under way.
class Window {
 public:
  Window(std::shared_ptr<const Object> object, std::size_t number, ByteRange wanted)
      : object_(std::move(object)),
        number_(number),
        position_(wanted.begin),
        end_(wanted.begin),
        limit_(std::min(wanted.end, object_->size())) {}

  const std::shared_ptr<const Object>& object() const { return object_; }
  std::size_t number() const { return number_; }
  bool has_passed(std::int64_t offset) const { return offset < begin(); }
  bool holds(ByteRange range) const { return range.begin >= begin() && range.end <= end_; }

  /// Lets go of the pieces before `offset`.
  void move_to(std::int64_t offset) {
    if (!holds({offset, offset})) {
      pieces_.clear();
      end_ = offset;
    }
    while (!pieces_.empty() && pieces_.front().range.end <= offset) pieces_.pop_front();
    position_ = offset;
  }

  std::vector<Piece> pieces_for(ByteRange range, std::int64_t piece_size) {
    move_to(range.begin);
    position_ = range.end;
    while (end_ < range.end) add_piece(std::min(end_ + piece_size, std::max(limit_, range.end)));
    std::vector<Piece> needed;
    for (Piece& piece : pieces_) {
      if (piece.range.begin >= range.end) break;
      // An outage that has passed before the bytes are needed does no harm.
      if (piece.download->is_lost()) piece.download = object_->download(piece.range);
      needed.push_back(piece);
    }
    return needed;
  }

  /// Starts pieces up to `share` bytes ahead of the reader, and returns how much of it it needs.
  std::int64_t extend(std::int64_t share, std::int64_t piece_size) {
    while (end_ < limit_ && std::min(end_ + piece_size, limit_) - position_ <= share) {
      add_piece(std::min(end_ + piece_size, limit_));
    }
    return std::clamp<std::int64_t>(limit_ - position_, 0, share);
  }

 private:
  std::int64_t begin() const { return pieces_.empty() ? end_ : pieces_.front().range.begin; }

  void add_piece(std::int64_t end) {
    pieces_.push_back({{end_, end}, object_->download({end_, end})});
    end_ = end;
  }

  std::shared_ptr<const Object> object_;
  std::size_t number_;
  std::deque<Piece> pieces_;
  std::int64_t position_;
  std::int64_t end_;
  std::int64_t limit_;
};

}  // namespace headrace::remote
