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
};

}  // namespace

Dataset tfrecord(const Paths& paths, const FileOptions& options) {
  const auto find = [&] { return find_files(paths.patterns()); };
  Definition source = define_file_source(lasting<RecordFormat>(), as_op("tfrecord", find), options);
  source.traits.is_indexed_out_of_order = options.num_parallel_reads > 1;
  source.open_random_access = reads_records_by_index();
  return Node::make(std::move(source));
}

}  // namespace headrace
