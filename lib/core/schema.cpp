#include <headrace/schema.hpp>
#include <ostream>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"

namespace headrace {

Schema::Schema(std::vector<Field> fields) : known_(true), fields_(std::move(fields)) {
  names_of(*this);  // Refuses a repeated name.
  for (const Field& field : fields_) {
    if (std::ranges::any_of(field.shape, [](std::int64_t size) { return size < Shape::varies; })) {
      throw Error(fmt::format("{} cannot have the shape {}.", in_quotes(field.name), field.shape));
    }
  }
}

const Field& Schema::operator[](std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  if (found != fields_.end()) return *found;
  throw Error(fmt::format("there is no field {}. The fields are {}.", in_quotes(name),
                          known_ ? quoted_list(*names_of(*this)) : "not known yet"));
}

std::ostream& operator<<(std::ostream& out, const Schema& schema) {
  if (!schema.known()) return out << "unknown";
  out << '{';
  const char* separator = "";
  for (const Field& field : schema.fields()) {
    out << separator << printable(field.name) << ": " << field.dtype << field.shape;
    separator = ", ";
  }
  return out << '}';
}

}  // namespace headrace
