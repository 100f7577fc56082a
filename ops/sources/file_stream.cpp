#include "ops/sources/file_stream.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/sources/frames.hpp"

namespace headrace {
namespace {

// Blocks start small, for a look at the first rows. The largest still fits in a core's L2 cache.
constexpr std::int64_t smallest_block_bytes = std::int64_t{16} << 10;
constexpr std::int64_t largest_block_bytes = std::int64_t{256} << 10;

FilePlace within(const FilePart& part, FilePlace place) {
  return place.offset < part.start.offset ? part.start : place;
}

}  // namespace

/// Some rows of one part.
class FileStream::Block final : public RowJob {
 public:
  explicit Block(FileStream& stream)
      : stream_(stream),
        front_(stream.front_),
        format_(stream.pass_.format),
        activity_(stream.stage_.producers_scope().run->monitor) {}

  void fill(std::int64_t /*most*/) override {
    part = front_.part;
    delivered = 0;
    is_range = false;
    after = front_.place;
    stream_.stage_.fill([this] { as_op(format_.name, [this] { take_from_front(); }); });
  }

  void work() override {
    const std::shared_ptr<const File> file = std::move(file_);
    stream_.stage_.run(activity_, [&] {
      frames_.empty() ? read_unknown_frames(*file) : read_known_frames(*file);
      file->check_unchanged();
    });
  }

  std::size_t part = 0;
  FilePlace after;  ///< The last of the rows. A range knows only the offset.

  /// A range has the records that start before `end`, unless one is damaged or the guess is wrong.
  bool is_range = false;
  std::int64_t end = 0;
  bool ends_file = false;

 private:
  const FilePart& our_part() const { return stream_.pass_.parts[part]; }

  void take_from_front() {
    if (!front_.frames && !front_.reader) open_part();
    const std::int64_t most = std::min(largest_block_bytes, stream_.pass_.read_ahead_bytes / 4);
    front_.block_bytes = std::max(smallest_block_bytes, std::min(2 * front_.block_bytes, most));
    if (front_.frames ? take_range() : take_rows()) return;
    is_last = part + 1 == stream_.end_;
    front_ = {.part = part + 1, .place = {}, .block_bytes = front_.block_bytes};
  }

  void open_part() {
    const SourceFile& source = our_part().file;
    after = front_.place = within(our_part(), front_.place);
    std::unique_ptr<File> file = stream_.pass_.files->open(part, front_.place.offset);
    if (format_.has_frames(source, *file) && front_.place.offset <= file->size()) {
      front_.frames = std::move(file);
    } else {
      front_.reader = format_.open(source, std::move(file), front_.place);
    }
  }

  /// These two return whether the part has more.
  bool take_range() {
    file_ = front_.frames;
    const std::int64_t limit = std::min(file_->size(), our_part().end);
    begin_ = front_.place.offset;
    end = std::min(begin_ + front_.block_bytes, limit);
    // Large records go straight to their rows, so the cache sets no bound on their range.
    const std::int64_t far_end = std::min(begin_ + 3 * front_.block_bytes, limit);
    front_.is_at_a_record =
        front_.is_at_a_record && find_large_frames(*file_, begin_, far_end, frames_);
    if (front_.is_at_a_record) {
      end = frames_.back();
    } else {
      frames_.clear();
    }
    front_.place.offset = end;
    is_range = has_work = true;
    ends_file = end >= limit && our_part().end > file_->size();
    bytes = end - begin_;
    return end < limit;
  }

  bool take_rows() {
    FileReader& reader = *front_.reader;
    while (bytes < front_.block_bytes && after.offset < our_part().end) {
      Row& row = spare_row();
      try {
        const std::optional<std::string_view> found = reader.next();
        if (!found) return false;
        format_.write(*found, reader.origin(), row);
      } catch (const DataError&) {
        row.fail(std::current_exception());
        row.set_place(after.record, after.offset);
      }
      ++size;
      bytes += row.size() + std::int64_t{sizeof row};
      after = reader.place();
    }
    front_.place = after;
    return after.offset < our_part().end;
  }

  void read_known_frames(const File& file) {
    for (; size + 1 < std::ssize(frames_); ++size) {
      const Origin origin{.file = our_part().file.name(), .offset = frames_[size]};
      if (!read_frame(format_, file, origin, frames_[size + 1] - frames_[size], spare_row())) break;
    }
    after.offset = frames_[size];
  }

  void read_unknown_frames(const File& file) {
    after.offset = read_frames_in(format_, file, our_part().file.name(), begin_, end, *this);
    if (size > 0) bytes = after.offset - rows.front().offset() + size * std::int64_t{sizeof(Row)};
  }

  FileStream& stream_;
  Front& front_;
  const FileFormat& format_;
  Activity activity_;
  std::shared_ptr<const File> file_;
  std::int64_t begin_ = 0;
  std::vector<std::int64_t> frames_;  // Their offsets, if they are known.
};

FileStream::FileStream(const FilePass& pass, std::size_t first, std::size_t end, FilePlace place,
                       const Scope& scope)
    : pass_(pass),
      end_(end),
      front_{.part = first, .place = place},
      stage_(scope),
      part_(first),
      place_(within(pass.parts[first], place)) {
  stage_.start({.make_job = [this] { return std::make_unique<Block>(*this); },
                .max_threads = 0,
                .max_bytes = pass.read_ahead_bytes,
                .job_items = 1});
}

std::size_t FileStream::read(std::span<Row> out) {
  while ((block_ = stage_.current<Block>()) != nullptr) {
    Block& block = *block_;
    if (block.part != part_) {
      check_end_of_part();
      part_ = block.part;
      place_ = pass_.parts[part_].start;
      own_reader_.reset();
    }
    const std::size_t count = block.is_range ? read_range(block, out) : deliver(block, out);
    const bool is_done =
        block.is_used_up() && (!block.is_range || (place_.offset >= block.end && !block.ends_file));
    if (count == 0 || is_done) {
      block_ = nullptr;
      stage_.finish_job();
    }
    if (count > 0) return count;
  }
  check_end_of_part();
  return 0;
}

void FileStream::check_end_of_part() const {
  const FilePart& part = pass_.parts[part_];
  if (part.records && place_.record != part.records->end) pass_.format.recount(part);
}

bool FileStream::read_if_ready(Row& out) {
  if (block_ == nullptr || block_->is_used_up()) return false;
  const Row& next = block_->rows[block_->delivered];
  return !next.has_failed() && next.offset() == place_.offset && deliver(*block_, {&out, 1}) > 0;
}

/// Takes the block's rows from where one starts at the present place. Up to there, and from their
/// end to the range's, it reads by itself. At the file's end that checks for a cut.
std::size_t FileStream::read_range(Block& block, std::span<Row> out) {
  while (!block.is_used_up() && block.rows[block.delivered].offset() < place_.offset) {
    ++block.delivered;
  }
  if (!block.is_used_up() && block.rows[block.delivered].offset() == place_.offset) {
    own_reader_.reset();
    return deliver(block, out);
  }
  if (place_.offset >= block.end && !block.ends_file) return 0;
  return as_op(pass_.format.name, [&] { return read_with_own_reader(out.front()); }) ? 1 : 0;
}

std::size_t FileStream::deliver(Block& block, std::span<Row> out) {
  if (block.is_used_up()) return 0;
  const std::size_t count = block.deliver(out);
  const Row* next = block.is_used_up() ? nullptr : &block.rows[block.delivered];
  if (!block.is_range) {
    place_ = next ? FilePlace{next->index(), next->offset()} : block.after;
    return count;
  }
  for (Row& row : out.first(count)) {
    row.set_place(place_.record++, row.offset());
    if (row.source() == nullptr) Internals::origin(row.element()).record = row.index();
  }
  place_.offset = next ? next->offset() : block.after.offset;
  return count;
}

bool FileStream::read_with_own_reader(Row& out) {
  const SourceFile& file = pass_.parts[part_].file;
  if (!own_reader_) own_reader_ = pass_.format.open(file, file.open(), place_);
  try {
    const std::optional<std::string_view> found = own_reader_->next();
    if (!found) return false;
    pass_.format.write(*found, own_reader_->origin(), out);
  } catch (const DataError&) {
    place_ = own_reader_->place();
    throw;
  }
  place_ = own_reader_->place();
  return true;
}

}  // namespace headrace
