#include "ops/sources/records_by_index.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/io/mapped_files.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/sources/frames.hpp"
#include "ops/sources/open_files.hpp"
#include "ops/sources/overlapped_reads.hpp"
#include "record/framing/index.hpp"
#include "record/framing/reader.hpp"

namespace headrace {
namespace {

/// Where a file's records are. With `of_any_kind`, a compressed file is read to find that out.
Offsets find_records(const SourceFile& file, bool of_any_kind) try {
  if (std::optional<Offsets> offsets = read_index(file)) return std::move(*offsets);
  if (!of_any_kind) return build_index(file);
  RecordReader reader(file);
  if (!reader.is_compressed()) return build_index(file);
  Offsets offsets{0};
  while (reader.next()) offsets.push_back(reader.next_offset());
  return offsets;
} catch (const RecordFault& fault) {
  throw_cannot_index(fault);
}

std::vector<Offsets> index_files(const Node& source) {
  const std::vector<SourceFile>& files = *source.files;
  std::vector<Offsets> offsets(files.size());
  for_each_file(files, [&](std::size_t i) {
    offsets[i] = find_records(files[i], false);
    offsets[i].shrink_to_fit();
  });
  return offsets;
}

/// Says what is wrong with a frame that read_frame() did not take.
[[noreturn]] void throw_bad_frame(const File& file, const Origin& origin, std::int64_t size) {
  file.check_unchanged();
  const std::optional<std::uint64_t> length =
      parse_header(read_part(file, origin.offset, header_size));
  if (!length) {
    throw RecordFault(FaultKind::length_crc, origin, "either the file or its index is damaged");
  }
  if (*length != size - header_size - footer_size) {
    throw Error("tfrecord", "the index does not fit the file. `recordtool index` writes it anew.",
                origin);
  }
  throw RecordFault(FaultKind::payload_crc, origin);
}

/// Moves a whole file's start and end to those of some of its records.
void narrow(FilePart& part, const Offsets& offsets, std::int64_t first, std::int64_t end) {
  part.start = {.record = first, .offset = offsets[first]};
  if (end + 1 < std::ssize(offsets)) part.end = offsets[end];
}

class RecordsByIndex final : public RandomAccess {
 public:
  RecordsByIndex(const std::vector<Offsets>& offsets, const Scope& scope)
      : format_(*scope.node->details_if<FileSource>()->format),
        files_(*scope.node->files),
        offsets_(offsets),
        order_(order_of_parts(scope)),
        reads_(std::ranges::any_of(files_, &SourceFile::is_remote)),
        open_(files_),
        mapped_(files_) {
    const std::vector<FilePart>& parts = *scope.node->details_if<FileSource>()->parts;
    for (const std::size_t file : order_) {
      const RecordRange range = parts[file].range_within(std::ssize(offsets[file]) - 1);
      records_left_out_.push_back(range.first);
      firsts_.push_back(count() + range.end - range.first);
    }
  }

  std::int64_t count() const override { return firsts_.back(); }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    const std::vector<Request> requests = plan_requests(indices, out);
    PieceCopier copier;
    reads_.run(requests.size(), [&](std::size_t first, std::size_t count) {
      const auto some = std::span(requests).subspan(first, count);
      if (!read_mapped(some, copier)) read_in_turn(some);
    });
  }

 private:
  struct Request {
    std::size_t file;
    std::int64_t record;
    std::int64_t offset;
    std::int64_t size;
    Row* row;
  };

  /// In the order of the files and within each, which suits disks and opens each file once.
  std::vector<Request> plan_requests(std::span<const std::int64_t> indices,
                                     std::span<Row> out) const {
    std::vector<std::pair<std::int64_t, Row*>> sorted(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) sorted[i] = {indices[i], &out[i]};
    std::ranges::sort(sorted, {}, &std::pair<std::int64_t, Row*>::first);
    std::vector<Request> requests;
    requests.reserve(sorted.size());
    auto next_first = firsts_.begin();
    for (const auto& [index, row] : sorted) {
      if (index >= *next_first) next_first = std::upper_bound(next_first, firsts_.end(), index);
      const std::size_t place = next_first - firsts_.begin() - 1;
      const std::size_t file = order_[place];
      const std::int64_t record = index - firsts_[place] + records_left_out_[place];
      const std::int64_t* frame = &offsets_[file][record];
      requests.push_back({file, record, frame[0], frame[1] - frame[0], row});
    }
    return requests;
  }

  /// A shortcut for many small records. False unless all are sound, and their files unchanged.
  bool read_mapped(std::span<const Request> requests, PieceCopier& copier) const try {
    constexpr std::size_t fewest_records = 16;
    constexpr std::int64_t largest_mean_size = 4096;
    const auto add_size = [](std::int64_t sum, const Request& one) { return sum + one.size; };
    const std::int64_t size =
        std::accumulate(requests.begin(), requests.end(), std::int64_t{0}, add_size);
    if (requests.size() < fewest_records || size > largest_mean_size * std::ssize(requests))
      return false;

    std::vector<std::span<const char>> frames;
    frames.reserve(requests.size());
    for (const Request& request : requests) {
      const char* file = mapped_.find(request.file);
      if (file == nullptr) return false;
      frames.emplace_back(file + request.offset, request.size);
      __builtin_prefetch(request.row, 1);
    }
    const std::span<const char> bytes = copier.copy(frames);
    return !bytes.empty() && take_frames(requests, bytes.data());
  } catch (const StorageError&) {
    return false;
  }

  bool take_frames(std::span<const Request> requests, const char* bytes) const {
    std::string_view name;
    for (const Request& request : requests) {
      if (&request == requests.data() || request.file != (&request - 1)->file) {
        if (!files_[request.file].is_as_it_was()) return false;
        name = files_[request.file].name();
      }
      const std::string_view frame(std::exchange(bytes, bytes + request.size), request.size);
      const Origin origin{.file = name, .record = request.record, .offset = request.offset};
      if (!take_frame(format_, frame, origin, *request.row)) return false;
    }
    return true;
  }

  void read_in_turn(std::span<const Request> requests) const {
    while (!requests.empty()) {
      const auto is_elsewhere = [&](const Request& one) { return one.file != requests[0].file; };
      const std::size_t count = std::ranges::find_if(requests, is_elsewhere) - requests.begin();
      read_from_one_file(requests.first(count));
      requests = requests.subspan(count);
    }
  }

  void read_from_one_file(std::span<const Request> requests) const try {
    const std::shared_ptr<const File> file = open_.get(requests.front().file);
    const std::string_view name = files_[requests.front().file].name();
    for (const Request& request : requests) {
      const Origin origin{.file = name, .record = request.record, .offset = request.offset};
      try {
        read_checked_frame(format_, *file, origin, request.size, *request.row);
      } catch (const Error&) {
        request.row->fail(std::current_exception());
      }
    }
    file->check_unchanged();
  } catch (const Error&) {
    for (const Request& request : requests) request.row->fail(std::current_exception());
  }

  const FileFormat& format_;
  const std::vector<SourceFile>& files_;
  const std::vector<Offsets>& offsets_;
  std::vector<std::size_t> order_;
  std::vector<std::int64_t> firsts_{0};         // Of each file in that order, and then the count.
  std::vector<std::int64_t> records_left_out_;  // At the start of each.
  OverlappedReads reads_;
  mutable OpenFiles open_;
  mutable MappedFiles mapped_;
};

}  // namespace

OpenRandomAccess reads_records_by_index() {
  return [index = std::make_shared<Lazy<std::vector<Offsets>>>()](const Scope& scope) {
    const auto make = [&] { return index_files(*scope.node); };
    return std::make_unique<RecordsByIndex>(index->get(make), scope);
  };
}

void locate_records(FilePart& part) {
  if (!part.records || part.records->end - part.records->first == part.records->in_file) return;
  const Offsets offsets = find_records(part.file, true);
  const RecordRange range = part.range_within(std::ssize(offsets) - 1);
  narrow(part, offsets, range.first, range.end);
}

void read_checked_frame(const FileFormat& format, const File& file, const Origin& origin,
                        std::int64_t size, Row& row) {
  if (!read_frame(format, file, origin, size, row)) throw_bad_frame(file, origin, size);
}

RecordRuns::RecordRuns(const Node& source)
    : source_(*source.details_if<FileSource>()), firsts_(source.files->size() + 1) {
  for_each_file(*source.files, [&](std::size_t i) {
    const FilePart& part = (*source_.parts)[i];
    firsts_[i + 1] = part.records ? part.records->end - part.records->first
                                  : std::ssize(find_records(part.file, true)) - 1;
  });
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

Dataset RecordRuns::cut(std::int64_t first, std::int64_t size) const {
  auto parts = std::make_shared<std::vector<FilePart>>();
  for (std::size_t file = 0; file + 1 < firsts_.size(); ++file) {
    const std::int64_t from = std::max(first, firsts_[file]) - firsts_[file];
    const std::int64_t end = std::min(first + size, firsts_[file + 1]) - firsts_[file];
    if (from < end) parts->push_back(cut_file(file, from, end));
  }
  return Node::make(define_file_source({source_.format, std::move(parts), source_.options}));
}

FilePart RecordRuns::cut_file(std::size_t number, std::int64_t first, std::int64_t end) const {
  FilePart part = (*source_.parts)[number];
  if (std::optional<RecordRange>& range = part.records) {
    range = {range->first + first, range->first + end, range->in_file};
    return part;
  }
  const std::int64_t count = firsts_[number + 1] - firsts_[number];
  if (first == 0 && end == count) return part;
  const Offsets offsets = find_records(part.file, true);
  if (std::ssize(offsets) != count + 1) {
    throw Error("tfrecord", "its index changed while it was being counted.",
                {.file = part.file.name()});
  }
  narrow(part, offsets, first, end);
  return part;
}

}  // namespace headrace
