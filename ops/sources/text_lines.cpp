#include "lib/base/checks.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/sources/file_source.hpp"
#include "record/framing/line_reader.hpp"

namespace headrace {
namespace {

class TextFormat final : public FileFormat {
 public:
  TextFormat() : FileFormat("text_lines", "line") {}

  std::unique_ptr<FileReader> open(const SourceFile& file, std::unique_ptr<File> open,
                                   FilePlace start) const override {
    return std::make_unique<ReaderOf<LineReader>>(file, std::move(open), start);
  }
};

}  // namespace

Dataset text_lines(const Paths& paths, const FileOptions& options) {
  const auto find = [&] { return find_files(paths.patterns(), Sidecars::indexes); };
  return Node::make(define_file_source("text_lines", lasting<TextFormat>(),
                                       whole_files(as_op("text_lines", find)), options));
}

}  // namespace headrace
