#include "lib/core/fields.hpp"

#include <headrace/random.hpp>
#include <unordered_map>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

/// Folds one more field into the count of rows so far.
std::int64_t agree_on_rows(std::int64_t rows, std::string_view name, const Shape& shape) {
  if (shape.rank() == 0) {
    throw Error(fmt::format("{} is a scalar, so it has no rows.", in_quotes(name)));
  }
  if (rows != Shape::varies && shape[0] != Shape::varies && shape[0] != rows) {
    throw Error(fmt::format("{} has {}, but the fields before it have {}.", in_quotes(name),
                            counted(shape[0], "row"), with_commas(rows)));
  }
  return std::max(rows, shape[0]);
}

}  // namespace

Schema schema_of(const Element& element) {
  std::vector<Field> fields;
  fields.reserve(element.size());
  for (std::size_t i = 0; i < element.size(); ++i) {
    fields.push_back({element.names()[i], element[i].dtype(), element[i].shape()});
  }
  return Schema(std::move(fields));
}

Names names_of(const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema.fields()) names.push_back(field.name);
  return make_names(std::move(names));
}

std::vector<std::size_t> find_fields(std::span<const std::string> names,
                                     std::span<const std::string> wanted) {
  constexpr std::size_t fewest_to_hash = 16;
  std::unordered_map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; wanted.size() >= fewest_to_hash && i < names.size(); ++i)
    by_name[names[i]] = i;
  std::vector<std::size_t> positions;
  positions.reserve(wanted.size());
  for (const std::string& name : wanted) {
    const auto hashed = by_name.find(name);
    positions.push_back(hashed != by_name.end() ? hashed->second
                                                : std::ranges::find(names, name) - names.begin());
    if (positions.back() < names.size()) continue;
    throw Error(fmt::format("there is no field {}. The fields are {}.", in_quotes(name),
                            quoted_list(names)));
  }
  return positions;
}

FieldFinder::FieldFinder(const Schema& schema, std::vector<std::string> names)
    : names_(std::move(names)) {
  if (schema.known()) positions_ = find_fields(*names_of(schema), names_);
}

bool FieldFinder::is_as_known(const Element& row) const {
  return std::ranges::equal(positions_, names_, [&](std::size_t position, const std::string& name) {
    return position < row.size() && row.names()[position] == name;
  });
}

void add_field(Element& element, const std::string& name, Tensor tensor) {
  if (element.contains(name)) throw_name_taken(name);
  element.set(name, std::move(tensor));
}

Tensor& ExtraField::add(Element& row, Element& out) {
  if (!names_ || row_names_ != Internals::names(row)) {
    std::vector<std::string> names(row.names().begin(), row.names().end());
    names.insert(side_ == first ? names.begin() : names.end(), name_);
    names_ = make_names(std::move(names));
    row_names_ = Internals::names(row);
  }
  Internals::recycle(out, names_, row.origin());
  Internals::row_origins(out).swap(Internals::row_origins(row));
  std::ranges::swap_ranges(Internals::tensors(row),
                           Internals::tensors(out).subspan(side_ == first ? 1 : 0));
  return out[side_ == first ? 0 : row.size()];
}

void conform(Element& element, const Schema& schema) {
  if (!schema.known()) return;
  const std::vector<Field>& fields = schema.fields();
  const auto refuse = [&] {
    throw Error(fmt::format("the row is {}, but its schema is {}.", schema_of(element), schema));
  };
  if (element.size() != fields.size()) refuse();
  if (!std::ranges::equal(element.names(), fields, {}, {}, &Field::name)) {
    const Names names = names_of(schema);
    std::vector<std::size_t> positions;
    try {
      positions = find_fields(element.names(), *names);
    } catch (const Error&) {
      refuse();
    }
    Element ordered;
    Internals::recycle(ordered, names, element.origin());
    for (std::size_t i = 0; i < fields.size(); ++i) swap(ordered[i], element[positions[i]]);
    swap(element, ordered);
  }
  const auto fits = [](const Tensor& tensor, const Field& field) {
    return tensor.dtype() == field.dtype && may_match(tensor.shape(), field.shape);
  };
  if (!std::ranges::equal(Internals::tensors(element), fields, fits)) refuse();
}

Schema common_schema(const Schema& a, const Schema& b) {
  if (!a.known() || !b.known()) return {};
  const auto alike = [](const Field& x, const Field& y) {
    return x.name == y.name && x.dtype == y.dtype;
  };
  if (!std::ranges::equal(a.fields(), b.fields(), alike)) {
    throw Error(fmt::format("the datasets' fields differ: {} and {}.", a, b));
  }
  std::vector<Field> fields = a.fields();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Shape& other = b.fields()[i].shape;
    if (fields[i].shape.rank() != other.rank()) return {};
    for (std::size_t axis = 0; axis < other.rank(); ++axis) {
      if (fields[i].shape[axis] != other[axis]) fields[i].shape[axis] = Shape::varies;
    }
  }
  return Schema(std::move(fields));
}

std::int64_t row_count(const Schema& batch) {
  if (batch.known() && batch.fields().empty()) throw Error("there are no fields to take rows of.");
  std::int64_t rows = Shape::varies;
  for (const Field& field : batch.fields()) rows = agree_on_rows(rows, field.name, field.shape);
  return rows;
}

std::int64_t row_count(const Element& batch) {
  if (batch.size() == 0) throw Error("there are no fields to take rows of.");
  std::int64_t rows = Shape::varies;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    rows = agree_on_rows(rows, batch.names()[i], batch[i].shape());
  }
  return rows;
}

Origin origin_of_slice(const Element& batch, std::size_t index) {
  Origin origin = Internals::origin_of_row(batch, index);
  if (Internals::row_origins(batch).empty() && (origin.identity != 0 || !origin.file.empty())) {
    origin.identity = Random(origin.identity).child(index).bits();
  }
  return origin;
}

void slice_row(const Element& batch, std::size_t index, Element& row) {
  Internals::recycle(row, Internals::names(batch), origin_of_slice(batch, index));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Shape& whole = batch[i].shape();
    const Shape& part = row[i].shape();
    const bool fits = row[i].dtype() == batch[i].dtype() && part.rank() + 1 == whole.rank() &&
                      std::ranges::mismatch(part, std::span(whole).subspan(1)).in1 == part.end();
    if (!fits) row[i].reset(batch[i].dtype(), without_first(whole));
    copy_row(batch[i], index, row[i]);
  }
}

Schema row_schema(const Schema& batch) {
  if (!batch.known()) return {};
  std::vector<Field> fields = batch.fields();
  for (Field& field : fields) field.shape = without_first(field.shape);
  return Schema(std::move(fields));
}

}  // namespace headrace
