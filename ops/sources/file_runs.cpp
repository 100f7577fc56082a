#include "ops/sources/file_runs.hpp"

#include <algorithm>
#include <numeric>

#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

/// Leaves what starts at `end` or later to another reader, damage included.
class PartReader final : public FileReader {
 public:
  PartReader(std::unique_ptr<FileReader> reader, std::int64_t end)
      : reader_(std::move(reader)), end_(end) {}

  bool next(FileRow& row, std::size_t large) override {
    if (has_ended_) return false;
    try {
      const bool found = reader_->next(row, large) && row.origin.offset < end_;
      has_ended_ = !found || row.next.offset >= end_;
      return found;
    } catch (const DataError& error) {
      if (error.origin().offset < end_) throw;
      has_ended_ = true;
      return false;
    }
  }

 private:
  std::unique_ptr<FileReader> reader_;
  std::int64_t end_;
  bool has_ended_ = false;
};

/// Rows `first` to before `end` of a file that has `count`.
FilePart cut_file(const FileSource& source, std::size_t file, std::int64_t count,
                  std::int64_t first, std::int64_t end) {
  FilePart part{.file = file};
  if (first == 0 && end == count) return part;
  const std::vector<std::int64_t> offsets = source.find_rows(source.files[file]);
  if (std::ssize(offsets) != count + 1) {
    throw Error(source.name, "the file changed while it was being counted.",
                {.file = source.files[file].name()});
  }
  part.start = {.row = first, .offset = offsets[first]};
  if (end < count) part.end = offsets[end];
  return part;
}

}  // namespace

Runs measure_file_runs(const std::shared_ptr<const FileSource>& source) {
  // Each file's first row, and then the count.
  std::vector<std::int64_t> firsts(source->files.size() + 1);
  for_each_file(source->files, [&](std::size_t file) {
    firsts[file + 1] = std::ssize(source->find_rows(source->files[file])) - 1;
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  const auto cut = [source, firsts](std::int64_t first, std::int64_t size) {
    std::vector<FilePart> parts;
    for (std::size_t file = 0; file < source->files.size(); ++file) {
      const std::int64_t count = firsts[file + 1] - firsts[file];
      const std::int64_t from = std::max<std::int64_t>(first - firsts[file], 0);
      const std::int64_t end = std::min(first + size - firsts[file], count);
      if (from < end) parts.push_back(cut_file(*source, file, count, from, end));
    }
    return read_file_parts(source, std::move(parts));
  };
  return {.rows = firsts.back(), .cut = cut};
}

std::unique_ptr<FileReader> open_part(const FileSource& source, const FilePart& part,
                                      FileSequence& files, std::size_t number, FilePlace place) {
  if (place.offset < part.start.offset) place = part.start;
  std::unique_ptr<FileReader> reader =
      source.open(source.files[part.file], files.open(number, place.offset), place);
  if (!part.end) return reader;
  return std::make_unique<PartReader>(std::move(reader), *part.end);
}

}  // namespace headrace
