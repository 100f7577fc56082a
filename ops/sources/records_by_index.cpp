#include "ops/sources/records_by_index.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <numeric>
#include <semaphore>

#include "lib/base/checks.hpp"
#include "lib/io/mapped_files.hpp"
#include "lib/threads/lazy.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/sources/frames.hpp"
#include "ops/sources/open_files.hpp"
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
  // No DataError: without its index, the whole file is out of reach.
  throw Error(
      "tfrecord",
      fault.problem() +
          ", so the file cannot be indexed. `recordtool repair` can save the other records.",
      fault.origin());
}

std::vector<Offsets> index_files(const std::vector<SourceFile>& files) {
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

/// How often this thread has had to wait, for a disk or anything else.
std::int64_t waits_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

class RecordsByIndex final : public RandomAccess {
 public:
  RecordsByIndex(const std::vector<Offsets>& offsets, const Scope& scope)
      : format_(*scope.node->details_if<FileSource>()->format),
        files_(*scope.node->files),
        offsets_(offsets),
        order_(order_of_parts(scope)),
        is_remote_(std::ranges::any_of(files_, &SourceFile::is_remote)),
        open_(files_),
        mapped_(files_) {
    for (const std::size_t file : order_)
      firsts_.push_back(count() + std::ssize(offsets[file]) - 1);
  }

  std::int64_t count() const override { return firsts_.back(); }

  /// Records in the page cache are read one after another. Once reads turn out to wait, the rest
  /// are put in flight together.
  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    const std::vector<Request> requests = plan_requests(indices, out);
    std::span<const Request> left = requests;
    const std::int64_t waits_before = waits_of_this_thread();
    PieceCopier copier;
    for (std::int64_t done = 0; !left.empty() && !is_remote_;) {
      const std::size_t count =
          std::min<std::size_t>(std::clamp<std::int64_t>(done, 2, 128), left.size());
      if (Interruptible::token().stop_requested()) throw_cancelled();
      if (!read_mapped(left.first(count), copier)) read_in_turn(left.first(count));
      left = left.subspan(count);
      done += static_cast<std::int64_t>(count);
      if (waits_of_this_thread() - waits_before > 1 + done / 16) break;
    }
    if (!left.empty()) read_together(left);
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
      const std::size_t file = order_[next_first - firsts_.begin() - 1];
      const std::int64_t record = index - next_first[-1];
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

  void read_together(std::span<const Request> requests) const {
    waiting_calls_.acquire();
    const std::unique_ptr<Semaphore, void (*)(Semaphore*)> release(
        &waiting_calls_, [](Semaphore* calls) { calls->release(); });
    overlap_waits(requests.size(), requests.size(),
                  [&](std::size_t i) { read_from_one_file(requests.subspan(i, 1)); });
  }

  void read_from_one_file(std::span<const Request> requests) const try {
    const std::shared_ptr<const File> file = open_.get(requests.front().file);
    const std::string_view name = files_[requests.front().file].name();
    for (const Request& request : requests) {
      const Origin origin{.file = name, .record = request.record, .offset = request.offset};
      try {
        if (read_frame(format_, *file, origin, request.size, *request.row)) continue;
        throw_bad_frame(*file, origin, request.size);
      } catch (const Error&) {
        request.row->fail(std::current_exception());
      }
    }
    file->check_unchanged();
  } catch (const Error&) {
    for (const Request& request : requests) request.row->fail(std::current_exception());
  }

  using Semaphore = std::counting_semaphore<>;

  const FileFormat& format_;
  const std::vector<SourceFile>& files_;
  const std::vector<Offsets>& offsets_;
  std::vector<std::size_t> order_;
  std::vector<std::int64_t> firsts_{0};  // Of each file in that order, and then the count.
  bool is_remote_;
  mutable OpenFiles open_;
  mutable MappedFiles mapped_;
  mutable Semaphore waiting_calls_{2};  // Each has up to 64 reads in flight.
};

}  // namespace

OpenRandomAccess reads_records_by_index() {
  return [index = std::make_shared<Lazy<std::vector<Offsets>>>()](const Scope& scope) {
    const auto make = [&] { return index_files(*scope.node->files); };
    return std::make_unique<RecordsByIndex>(index->get(make), scope);
  };
}

RecordRuns::RecordRuns(const Node& source)
    : source_(*source.details_if<FileSource>()), firsts_(source.files->size() + 1) {
  for_each_file(*source.files, [&](std::size_t i) {
    firsts_[i + 1] = std::ssize(find_records((*source.files)[i], true)) - 1;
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
  const std::int64_t count = firsts_[number + 1] - firsts_[number];
  if (first == 0 && end == count) return part;
  const Offsets offsets = find_records(part.file, true);
  if (std::ssize(offsets) != count + 1) {
    throw Error("tfrecord", "its index changed while it was being counted.",
                {.file = part.file.name()});
  }
  part.start = {.record = first, .offset = offsets[first]};
  if (end < count) part.end = offsets[end];
  return part;
}

}  // namespace headrace
