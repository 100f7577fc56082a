#include <fmt/core.h>

#include "lib/checks.hpp"
#include "lib/checksum.hpp"
#include "lib/file.hpp"
#include "lib/paths.hpp"
#include "lib/text.hpp"
#include "ops/files.hpp"
#include "ops/indexed.hpp"
#include "ops/interleave.hpp"
#include "ops/prefetch.hpp"

namespace headrace {
namespace {

/// A file is known by its size and its last bytes, which hold a checksum in all forms of TFRecord.
/// Its name and time have no say, so a folder can be copied or moved.
std::vector<Content> contents_of_files(const std::vector<std::string>& files) {
  constexpr std::int64_t tail = 256;
  std::vector<Content> contents;
  contents.reserve(files.size());
  for (const std::string& path : files) {
    const std::unique_ptr<File> file = open_file(path);
    const std::string last_bytes =
        read_part(*file, std::max<std::int64_t>(file->size() - tail, 0), tail);
    contents.push_back({path, crc32c(last_bytes, crc32c(std::to_string(file->size())))});
  }
  return contents;
}

/// Rows take turns by file and never by timing, because this is an ordinary interleave.
Dataset read_in_background(const std::shared_ptr<const FileSource>& source) {
  const auto file_rows = [source](const Element& number) {
    const std::string& path = source->files[number[0].item<std::int64_t>()];
    return Dataset({.name = source->name,
                    .open = [source, &path](const Context& /*context*/, CursorReader& from) {
                      return as_op(source->name, [&] { return source->open(path, from); });
                    }});
  };
  const Dataset numbers = range(std::ssize(source->files));
  const std::int64_t at_once = source->options.num_parallel_reads;
  // A single reader goes on into the next file, and keeps its buffers.
  return at_once == 1 ? with_background_reader(numbers.flat_map(file_rows))
                      : numbers.interleave(file_rows, at_once);
}

}  // namespace

Dataset add_file_source(FileSource source) {
  const std::int64_t at_once = source.options.num_parallel_reads;
  check_argument(source.name, "num_parallel_reads", at_once, 1, longest_cycle);
  const auto shared = std::make_shared<const FileSource>(std::move(source));
  std::string arguments = counted(std::ssize(shared->files), "file");
  if (at_once > 1) arguments += fmt::format(", num_parallel_reads={}", at_once);
  return Node::make({.name = shared->name,
                     .arguments = std::move(arguments),
                     .schema = {{shared->field, DType::string}},
                     .open = opens_dataset(read_in_background(shared))},
                    {.contents = [shared] { return contents_of_files(shared->files); },
                     .random_access = shared->random_access,
                     .hides_inputs = true});
}

Dataset list_files(const Paths& paths) {
  std::vector<std::string> files =
      as_op("list_files", [&] { return find_files(paths.patterns()); });
  Op op{.name = "list_files", .arguments = counted(std::ssize(files), "file")};
  Element names{{"path", Tensor(files)}};
  return slices_source(std::move(op), std::move(names),
                       [files = std::move(files)] { return contents_of_files(files); });
}

}  // namespace headrace
