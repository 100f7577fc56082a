#include "lib/base/checks.hpp"
#include "lib/io/paths.hpp"
#include "ops/sources/files.hpp"
#include "record/framing/line_reader.hpp"

namespace headrace {
namespace {

class LineFileReader final : public FileReader {
 public:
  LineFileReader(const SourceFile& source, std::unique_ptr<File> file, FilePlace start)
      : reader_(source, std::move(file), start.row, start.offset) {}

  bool next(FileRow& row, std::size_t /*large*/) override {
    const std::optional<std::string_view> line = reader_.next();
    if (!line) return false;
    row = {*line, line->size(), reader_.origin(), {reader_.next_record(), reader_.next_offset()}};
    return true;
  }

 private:
  LineReader reader_;
};

}  // namespace

Dataset text_lines(const Paths& paths, const FileOptions& options) {
  return add_file_source(
      {.name = "text_lines",
       .field = "line",
       .files =
           as_op("text_lines", [&] { return find_files(paths.patterns(), Sidecars::indexes); }),
       .options = options,
       .open = [](const SourceFile& source, std::unique_ptr<File> file, FilePlace start) {
         return std::make_unique<LineFileReader>(source, std::move(file), start);
       }});
}

}  // namespace headrace
