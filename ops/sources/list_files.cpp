#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/io/paths.hpp"
#include "ops/sources/file_source.hpp"
#include "ops/sources/indexed.hpp"

namespace headrace {

Dataset list_files(const Paths& paths) {
  const auto files = std::make_shared<const std::vector<SourceFile>>(
      as_op("list_files", [&] { return find_files(paths.patterns()); }));
  Tensor names(DType::string, {files->size()});
  std::ranges::transform(*files, names.values<std::string>().begin(), &SourceFile::path);
  return slices_source({.name = "list_files", .arguments = {count_of(*files)}, .files = files},
                       std::make_shared<const Element>(Element{{"path", std::move(names)}}));
}

}  // namespace headrace
