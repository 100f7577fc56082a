#pragma once

#include <cstddef>
#include <headrace/sources.hpp>
#include <memory>
#include <vector>

#include "ops/plan/node.hpp"
#include "ops/sources/file_stream.hpp"

namespace headrace {

/// The details of a source of rows from files.
struct FileSource {
  const FileFormat* format = nullptr;
  std::shared_ptr<const std::vector<FilePart>> parts{};
  FileOptions options{};
};

/// The most datasets or files that may be open at once.
constexpr std::int64_t longest_cycle = 4096;

/// As in "4 files".
Argument count_of(const std::vector<SourceFile>& files);

/// A source of whole files, and one of parts. Neither has random access yet.
Definition define_file_source(const FileFormat& format, std::vector<SourceFile> files,
                              const FileOptions& options);
Definition define_file_source(const FileSource& source);

/// The numbers of the source's parts, in the order of the pass that `scope` is in.
std::vector<std::size_t> order_of_parts(const Scope& scope);

}  // namespace headrace
