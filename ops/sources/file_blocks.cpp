#include "ops/sources/file_blocks.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "lib/base/checks.hpp"
#include "lib/core/internals.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/read_ahead.hpp"
#include "ops/engine/replay.hpp"

namespace headrace {
namespace {

// Saved positions count rows within a block, so these must not change.
constexpr std::size_t block_bytes = std::size_t{32} << 10U;
constexpr std::size_t block_rows = 1024;

// A block's fields: all bytes, and then for each row where its bytes end and its offset in the
// file. The block's origin is its first row's.
enum BlockField : std::size_t { bytes_field, ends_field, offsets_field };

using OpenReader = std::function<std::unique_ptr<FileReader>(FilePlace)>;

class BlockIterator final : public Iterator {
 public:
  BlockIterator(const std::string& op, const OpenReader& open, const Context& /*context*/,
                CursorReader& from)
      : op_(op),
        place_{.row = from.read(), .offset = from.read()},
        reader_(as_op(op, [&] { return open(place_); })) {}

  bool next(Element& out) override {
    if (!error_) gather(out);
    if (ends_.empty() && error_) std::rethrow_exception(std::exchange(error_, nullptr));
    if (ends_.empty()) return false;
    std::ranges::copy(ends_, out[ends_field].reset<std::int64_t>({ends_.size()}).begin());
    std::ranges::copy(offsets_, out[offsets_field].reset<std::int64_t>({offsets_.size()}).begin());
    ends_.clear();
    offsets_.clear();
    return true;
  }

  void save(Cursor& to) const override {
    to.write(place_.row);
    to.write(place_.offset);
  }

 private:
  /// An error in the data ends the block, and waits for the next call so that the good rows come
  /// first. One that may not recur must leave no short block: a resumed run would read it whole,
  /// and take all of it as done.
  void gather(Element& out) {
    Internals::recycle(out, names_);
    std::string& bytes = out[bytes_field].reset<std::string>({})[0];
    bytes.clear();
    try {
      for (std::size_t end = 0; end < block_bytes && ends_.size() < block_rows;) {
        if (!std::exchange(row_waits_, false) && !reader_->next(row_, block_bytes)) break;
        row_waits_ = row_.size >= block_bytes && !ends_.empty();
        if (row_waits_) break;
        if (ends_.empty()) Internals::origin(out) = row_.origin;
        bytes += row_.bytes;
        end += row_.size;
        ends_.push_back(static_cast<std::int64_t>(end));
        offsets_.push_back(row_.origin.offset);
        place_ = row_.next;
      }
    } catch (const Error& error) {
      if (error.op() != op_) throw;
      error_ = std::current_exception();
    }
    if (is_oversized(bytes.capacity(), std::max(bytes.size(), block_bytes))) bytes.shrink_to_fit();
  }

  const std::string& op_;
  Names names_ = make_names({"bytes", "ends", "offsets"});
  FilePlace place_;
  std::unique_ptr<FileReader> reader_;
  FileRow row_;
  bool row_waits_ = false;  // For the next block.
  std::vector<std::int64_t> ends_;
  std::vector<std::int64_t> offsets_;
  std::exception_ptr error_;
};

/// The local file that a reader's threads last needed.
class LastFile {
 public:
  std::shared_ptr<const File> open(const std::vector<SourceFile>& files, std::string_view path) {
    const std::lock_guard lock(mutex_);
    if (path != path_) file_ = std::ranges::find(files, path, &SourceFile::name)->open();
    path_ = path;
    return file_;
  }

 private:
  std::mutex mutex_;
  std::string_view path_;
  std::shared_ptr<const File> file_;
};

class ReadLargeRow final : public Transform {
 public:
  ReadLargeRow(const FileSource& source, std::shared_ptr<LastFile> last_file, const Scope& scope)
      : lane_(scope.run->monitor),
        stage_(scope.stage),
        source_(source),
        last_file_(std::move(last_file)) {}

  void apply(std::int64_t /*number*/, Element& block, Element& result) override {
    swap(block, result);
    if (!changes(result)) return;
    const Lane::Visit visit(lane_, stage_);
    if (std::string& fetched = bytes_in(result); !fetched.empty()) {
      source_.check_large(result.origin(), fetched);
      return;
    }

    // The memory of an earlier large row stays on this side, where it is needed.
    if (block.size() > 0) swap(block[bytes_field], result[bytes_field]);
    as_op(source_.name, [&] {
      source_.read_large(*last_file_->open(source_.files, result.origin().file), result.origin(),
                         size_in(result), bytes_in(result));
    });
  }

  bool changes(const Element& block) const override {
    return block[bytes_field].item<std::string>().size() != size_in(block);
  }

 private:
  static std::string& bytes_in(Element& block) {
    return block[bytes_field].values<std::string>()[0];
  }

  static std::size_t size_in(const Element& block) {
    return block[ends_field].values<std::int64_t>().back();
  }

  Lane lane_;
  Stage* stage_;
  const FileSource& source_;
  std::shared_ptr<LastFile> last_file_;
};

class BlockRowIterator final : public Iterator {
 public:
  BlockRowIterator(const Dataset& blocks, Names names, const Context& context, CursorReader& from)
      : names_(std::move(names)), next_row_(from.read()), input_(blocks, 1, context, from) {
    input_.replay([this](std::int64_t /*number*/, Element& block) {
      if (!ends_.empty()) throw_position_misfit();  // Only one is ever held.
      swap(block_, block);
      begin_block();
    });
    if (next_row_ > 0 && next_row_ >= ends_.size()) throw_position_misfit();
  }

  bool next(Element& out) override {
    if (ends_.empty()) {
      if (!input_.next(block_)) return false;
      begin_block();
    }
    write_row(out);
    if (++next_row_ == ends_.size()) {
      input_.release(input_.rows_read() - 1);
      next_row_ = 0;
      ends_ = {};
    }
    return true;
  }

  void save(Cursor& to) const override {
    to.write(static_cast<std::int64_t>(next_row_));
    input_.save(to);
  }

 private:
  void begin_block() {
    input_.hold(input_.rows_read() - 1);
    bytes_ = block_[bytes_field].values<std::string>().data();
    ends_ = block_[ends_field].values<std::int64_t>();
    offsets_ = block_[offsets_field].values<std::int64_t>();
  }

  void write_row(Element& out) {
    Origin origin = block_.origin();
    origin.record += static_cast<std::int64_t>(next_row_);
    origin.offset = offsets_[next_row_];
    Internals::recycle(out, names_, origin);
    std::string& row = out[0].reset<std::string>({})[0];
    const std::size_t start = next_row_ == 0 ? 0 : ends_[next_row_ - 1];
    if (ends_.size() == 1 && bytes_->size() >= block_bytes) {
      row.swap(*bytes_);  // A large row is not copied again.
    } else {
      refill(row, std::string_view(*bytes_).substr(start, ends_[next_row_] - start));
    }
  }

  Names names_;
  std::size_t next_row_;
  RetainingInput input_;
  Element block_;
  std::string* bytes_ = nullptr;
  std::span<const std::int64_t> ends_;
  std::span<const std::int64_t> offsets_;
};

}  // namespace

Dataset read_blocks(const std::string& op, OpenReader open) {
  return Dataset({.name = op, .open = opens<BlockIterator>(op, std::move(open))});
}

Dataset read_blocks_ahead(const Dataset& blocks, std::shared_ptr<const FileSource> source) {
  auto open = [blocks, source = std::move(source)](const Context& context, CursorReader& from) {
    const auto make_read = [&source, &context, last_file = std::make_shared<LastFile>()] {
      return std::make_unique<ReadLargeRow>(*source, last_file, Scope::of(context));
    };
    // A few threads fill the memory bus, and there may be many open files.
    const ReadAheadOptions options{
        .make_transform = make_read, .max_threads = 4, .may_deepen = false};
    return std::make_unique<ReadAhead>(blocks, options, context, from);
  };
  return Dataset({.name = "read_blocks_ahead", .inputs = {blocks}, .open = std::move(open)});
}

Dataset split_blocks(const Dataset& blocks, const std::string& field) {
  return Dataset({.name = "split_blocks",
                  .inputs = {blocks},
                  .open = opens<BlockRowIterator>(blocks, make_names({field}))});
}

}  // namespace headrace
