#include "ops/sources/file_format.hpp"

namespace headrace {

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
