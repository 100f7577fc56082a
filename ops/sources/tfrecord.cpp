#include "ops/sources/tfrecord.hpp"

#include "lib/base/checks.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/sources/file_source.hpp"
#include "ops/sources/records_by_index.hpp"
#include "record/framing/reader.hpp"

namespace headrace {
namespace {

class RecordFormat final : public FileFormat {
 public:
  RecordFormat() : FileFormat("tfrecord", "record") {}

  std::unique_ptr<FileReader> open(const SourceFile& file, std::unique_ptr<File> open,
                                   FilePlace start) const override {
    return std::make_unique<ReaderOf<RecordReader>>(file, std::move(open), start);
  }

  bool has_frames(const SourceFile& file, const File& open) const override {
    return !file.is_remote() && parse_header(read_part(open, 0, header_size));
  }

  void locate(FilePart& part) const override { locate_records(part); }

  void recount(const FilePart& part) const override {
    try {
      part.range_within(std::ssize(build_index(part.file)) - 1);
    } catch (const RecordFault&) {  // NOLINT(bugprone-empty-catch)
    }
  }
};

}  // namespace

Definition define_record_source(std::string_view op, std::vector<FilePart> parts,
                                const FileOptions& options) {
  Definition source = define_file_source(op, lasting<RecordFormat>(), std::move(parts), options);
  source.traits.is_indexed_out_of_order = options.num_parallel_reads > 1;
  source.open_random_access = reads_records_by_index();
  return source;
}

void read_record(const File& file, const Origin& origin, std::int64_t size, Row& row) {
  read_checked_frame(lasting<RecordFormat>(), file, origin, size, row);
  file.check_unchanged();
}

Dataset tfrecord(const Paths& paths, const FileOptions& options) {
  const auto find = [&] { return find_files(paths.patterns()); };
  return Node::make(
      define_record_source("tfrecord", whole_files(as_op("tfrecord", find)), options));
}

}  // namespace headrace
