#include <fmt/core.h>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/waiting.hpp"
#include "ops/combine/interleave.hpp"
#include "ops/engine/scope.hpp"
#include "ops/sources/file_blocks.hpp"
#include "ops/sources/file_runs.hpp"
#include "ops/sources/files.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {
namespace {

/// A file is known by its size and its last bytes, which hold a checksum in all forms of TFRecord.
/// Its name and time have no say, so a folder can be copied or moved.
std::vector<Content> contents_of_files(const std::vector<SourceFile>& files) {
  constexpr std::int64_t tail = 256;
  std::vector<Content> contents(files.size());
  for_each_file(files, [&](std::size_t i) {
    const std::unique_ptr<File> file = files[i].open();
    const std::string last_bytes =
        read_part(*file, std::max<std::int64_t>(file->size() - tail, 0), tail);
    contents[i] = {files[i].name(), crc32c(last_bytes, crc32c(std::to_string(file->size())))};
  });
  return contents;
}

using SharedParts = std::shared_ptr<const std::vector<FilePart>>;

std::shared_ptr<FileSequence> sequence_of(const FileSource& source, const SharedParts& parts,
                                          const Scope& scope) {
  std::vector<FileExtent> extents;
  for (const FilePart& part : *parts) {
    extents.push_back({source.files[part.file], part.start.offset, part.end.value_or(INT64_MAX)});
  }
  const std::int64_t at_once =
      std::clamp<std::int64_t>(std::ssize(extents), 1, source.options.num_parallel_reads);
  return make_file_sequence(std::move(extents), {.open_at_once = at_once,
                                                 .read_ahead_bytes = scope.run->read_ahead_bytes});
}

/// Rows take turns by file and never by timing, because this is an ordinary interleave.
Dataset one_pass_over(const std::shared_ptr<const FileSource>& source, const SharedParts& parts,
                      const std::shared_ptr<FileSequence>& files) {
  const Dataset numbers = range(std::ssize(*parts));
  const auto blocks = [source, parts, files](const Element& row) {
    const std::size_t number = row[0].item<std::int64_t>();
    return read_blocks(source->name, [source, parts, files, number](FilePlace place) {
      return open_part(*source, (*parts)[number], *files, number, place);
    });
  };
  const auto rows_of = [source](const Dataset& some_blocks) {
    return split_blocks(read_blocks_ahead(some_blocks, source), source->field);
  };
  const std::int64_t at_once = source->options.num_parallel_reads;
  // A single reader goes on into the next file, and keeps its buffers.
  if (at_once == 1) return rows_of(numbers.flat_map(blocks));
  return numbers.interleave([=](const Element& number) { return rows_of(blocks(number)); }, at_once,
                            {.parallel = false});
}

/// Each pass reads ahead for itself.
auto opens_parts(const std::shared_ptr<const FileSource>& source, std::vector<FilePart> parts) {
  return [source, shared = std::make_shared<const std::vector<FilePart>>(std::move(parts))](
             const Context& context, CursorReader& from) {
    const auto files = sequence_of(*source, shared, Scope::of(context));
    return opens_dataset(one_pass_over(source, shared, files))(context, from);
  };
}

}  // namespace

Dataset read_file_parts(const std::shared_ptr<const FileSource>& source,
                        std::vector<FilePart> parts) {
  return Dataset({.name = source->name, .open = opens_parts(source, std::move(parts))});
}

Dataset add_file_source(FileSource source) {
  const std::int64_t at_once = source.options.num_parallel_reads;
  check_argument(source.name, "num_parallel_reads", at_once, 1, longest_cycle);
  const auto shared = std::make_shared<const FileSource>(std::move(source));
  std::string arguments = counted(std::ssize(shared->files), "file");
  if (at_once > 1) arguments += fmt::format(", num_parallel_reads={}", at_once);
  std::vector<FilePart> whole_files;
  while (whole_files.size() < shared->files.size()) whole_files.push_back({whole_files.size()});
  Abilities abilities{.contents = [shared] { return contents_of_files(shared->files); },
                      .random_access = shared->random_access,
                      .hides_inputs = true};
  if (shared->find_rows) {
    abilities.measure_runs = [shared] {
      return as_op(shared->name, [&] { return measure_file_runs(shared); });
    };
  }
  return Node::make({.name = shared->name,
                     .arguments = std::move(arguments),
                     .schema = {{shared->field, DType::string}},
                     .open = opens_parts(shared, std::move(whole_files))},
                    std::move(abilities));
}

Dataset list_files(const Paths& paths) {
  std::vector<SourceFile> files = as_op("list_files", [&] { return find_files(paths.patterns()); });
  Op op{.name = "list_files", .arguments = counted(std::ssize(files), "file")};
  std::vector<std::string> found;
  for (const SourceFile& file : files) found.push_back(file.path());
  Element names{{"path", Tensor(found)}};
  return slices_source(std::move(op), std::move(names),
                       [files = std::move(files)] { return contents_of_files(files); });
}

}  // namespace headrace
