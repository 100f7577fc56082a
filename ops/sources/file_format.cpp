#include "ops/sources/file_format.hpp"

#include <fmt/format.h>

#include "lib/base/text.hpp"

namespace headrace {

RecordRange FilePart::range_within(std::int64_t in_file) const {
  if (!records) return {0, in_file, in_file};
  if (records->in_file == in_file) return *records;
  throw StorageError(
      file.name(), fmt::format("the shard has {}, but dataset_info.json gives it {}. Copy the "
                               "dataset again or, after a repair, correct its shardLengths there.",
                               counted(in_file, "record"), with_commas(records->in_file)));
}

FileFormat::FileFormat(std::string format_name, std::string field)
    : name(std::move(format_name)), fields(make_names({std::move(field)})) {
  is_static = true;
}

void FileFormat::make(const Row& row, Element& out) const {
  Internals::recycle(out, fields, row.origin());
  refill(out[0].reset<std::string>({})[0], row.bytes().view());
}

std::string& FileFormat::large_string(const Origin& origin, Row& row) const {
  row.set_place(origin.record, origin.offset);
  Element& element = row.blank();
  Internals::recycle(element, fields, origin);
  return element[0].reset<std::string>({})[0];
}

}  // namespace headrace
