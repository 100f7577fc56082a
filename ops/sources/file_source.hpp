#pragma once

#include <cstddef>
#include <headrace/sources.hpp>
#include <memory>
#include <vector>

#include "lib/threads/lazy.hpp"
#include "ops/plan/node.hpp"
#include "ops/sources/file_stream.hpp"

namespace headrace {

/// The details of a source of rows from files.
struct FileSource {
  const FileFormat* format = nullptr;
  std::shared_ptr<const std::vector<FilePart>> parts{};
  FileOptions options{};

  /// The same parts, once they have been located.
  std::shared_ptr<const Lazy<std::vector<FilePart>>> located =
      std::make_shared<Lazy<std::vector<FilePart>>>();
};

/// The most datasets or files that may be open at once.
constexpr std::int64_t longest_cycle = 4096;

/// As in "4 files".
Argument count_of(const std::vector<SourceFile>& files);

std::vector<FilePart> whole_files(const std::vector<SourceFile>& files);

/// A source that users make, and one that stands for some of its rows. Neither has random access
/// yet.
Definition define_file_source(std::string_view op, const FileFormat& format,
                              std::vector<FilePart> parts, const FileOptions& options);
Definition define_file_source(const FileSource& source);

/// The numbers of the source's parts, in the order of the pass that `scope` is in.
std::vector<std::size_t> order_of_parts(const Scope& scope);

}  // namespace headrace
