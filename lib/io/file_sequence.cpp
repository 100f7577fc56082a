#include "lib/io/file_sequence.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <utility>

#include "lib/io/object_file.hpp"
#include "lib/io/remote/window.hpp"

namespace headrace {
namespace {

using remote::ByteRange;
using remote::Piece;
using remote::Window;

constexpr std::int64_t smallest_piece = std::int64_t{64} << 10;
constexpr std::int64_t largest_piece = std::int64_t{8} << 20;
constexpr std::int64_t pieces_under_way = 16;
constexpr std::int64_t most_files_ahead = 64;

/// A read as short as this is a look at a file's start, and does not move a window.
constexpr std::size_t longest_glance = 512;

using Windows = std::list<Window>;

/// Shares an allowance of bytes between the open files, and gives what they leave to the files that
/// come next. It starts small and grows with what is read, so that a look at a dataset stays cheap.
class ObjectSequence : public FileSequence, public std::enable_shared_from_this<ObjectSequence> {
 public:
  ObjectSequence(std::vector<FileExtent> extents, const FileSequenceOptions& options)
      : extents_(std::move(extents)), options_(options) {}

  std::unique_ptr<File> open(std::size_t number, std::int64_t offset) override;

  /// The pieces that hold `range`. None for a glance outside the window.
  std::vector<Piece> pieces_for(Window& window, ByteRange range) {
    const std::lock_guard lock(mutex_);
    const auto size = static_cast<std::size_t>(range.end - range.begin);
    if (size <= longest_glance && window.has_passed(range.begin)) return {};
    std::vector<Piece> pieces = window.pieces_for(range, piece_size());
    bytes_read_ += range.end - range.begin;
    extend_windows();
    return pieces;
  }

  void close(Windows::iterator window) {
    const std::lock_guard lock(mutex_);
    open_.erase(window);
  }

 protected:
  virtual std::int64_t memory() const { return options_.read_ahead_bytes; }

 private:
  /// Half of the memory is left for the pieces that readers are in the middle of.
  std::int64_t allowance() const {
    const std::int64_t least = 2 * smallest_piece * options_.open_at_once;
    return std::max(least, std::min(4 * least + 4 * bytes_read_, memory() / 2));
  }

  std::int64_t share() const { return allowance() / options_.open_at_once; }

  std::int64_t piece_size() const {
    return std::clamp(std::min(allowance() / pieces_under_way, share() / 2), smallest_piece,
                      largest_piece);
  }

  void extend_windows() {
    std::int64_t left = allowance();
    const auto extend = [&](Window& window) {
      left -= window.extend(std::min(left, share()), piece_size());
    };
    std::ranges::for_each(open_, extend);
    std::ranges::for_each(coming_, extend);
    while (left > 0 && add_coming_window()) extend(coming_.back());
  }

  bool add_coming_window() {
    if (std::ssize(coming_) >= std::max(most_files_ahead, options_.open_at_once)) return false;
    if (next_number_ == extents_.size()) return false;
    const FileExtent& extent = extents_[next_number_];
    if (!extent.file.is_remote()) return false;
    coming_.emplace_back(extent.file.remote().object, next_number_++,
                         ByteRange{extent.begin, extent.end});
    fetch_end_of_index(extent.file);
    return true;
  }

  /// At a file's end, its reader checks there that no records were cut off.
  static void fetch_end_of_index(const SourceFile& file) {
    const std::shared_ptr<const remote::Object>& index = file.remote().index;
    if (index && index->size() > 0) index->tail();
  }

  const std::vector<FileExtent> extents_;
  const FileSequenceOptions options_;
  std::mutex mutex_;
  Windows open_;
  Windows coming_;
  std::size_t next_number_ = 0;
  std::int64_t bytes_read_ = 0;
};

class WindowFile final : public ObjectFile {
 public:
  WindowFile(std::shared_ptr<ObjectSequence> sequence, Windows::iterator window)
      : ObjectFile(window->object()), sequence_(std::move(sequence)), window_(window) {}
  WindowFile(const WindowFile&) = delete;
  WindowFile& operator=(const WindowFile&) = delete;
  ~WindowFile() override { sequence_->close(window_); }

  std::size_t read(std::int64_t offset, std::span<char> into) const override {
    const std::int64_t end = std::min(offset + std::ssize(into), size());
    if (end <= offset) return 0;
    const std::vector<Piece> pieces = sequence_->pieces_for(*window_, {offset, end});
    if (pieces.empty()) return ObjectFile::read(offset, into);
    std::size_t done = 0;
    for (const auto& [range, download] : pieces) {
      done += download->body().copy(&into[done], into.size() - done, offset + done - range.begin);
    }
    return done;
  }

 private:
  std::shared_ptr<ObjectSequence> sequence_;
  Windows::iterator window_;
};

std::unique_ptr<File> ObjectSequence::open(std::size_t number, std::int64_t offset) {
  const FileExtent& extent = extents_[number];
  if (!extent.file.is_remote()) return extent.file.open();
  const std::lock_guard lock(mutex_);
  next_number_ = std::max(next_number_, number + 1);
  while (!coming_.empty() && coming_.front().number() < number) coming_.pop_front();
  if (!coming_.empty() && coming_.front().number() == number) {
    open_.splice(open_.end(), coming_, coming_.begin());
    open_.back().move_to(offset);
  } else {
    open_.emplace_back(extent.file.remote().object, number, ByteRange{offset, extent.end});
    fetch_end_of_index(extent.file);
  }
  extend_windows();
  return std::make_unique<WindowFile>(shared_from_this(), std::prev(open_.end()));
}

std::atomic<std::int64_t> lone_files = 0;

/// Many of these are open at once while files are being indexed.
class LoneFileSequence final : public ObjectSequence {
 public:
  explicit LoneFileSequence(const SourceFile& file) : ObjectSequence({{file}}, {}) { ++lone_files; }
  LoneFileSequence(const LoneFileSequence&) = delete;
  LoneFileSequence& operator=(const LoneFileSequence&) = delete;
  ~LoneFileSequence() override { --lone_files; }

 private:
  std::int64_t memory() const override { return ObjectSequence::memory() / lone_files; }
};

}  // namespace

std::shared_ptr<FileSequence> make_file_sequence(std::vector<FileExtent> extents,
                                                 const FileSequenceOptions& options) {
  return std::make_shared<ObjectSequence>(std::move(extents), options);
}

std::unique_ptr<File> open_to_read_forwards(const SourceFile& file, std::int64_t offset) {
  if (!file.is_remote()) return file.open();
  return std::make_shared<LoneFileSequence>(file)->open(0, offset);
}

}  // namespace headrace
