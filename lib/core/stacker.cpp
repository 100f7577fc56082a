#include "lib/core/stacker.hpp"

#include <functional>
#include <numeric>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

using Sizes = std::span<const std::int64_t>;

template <class T>
T* transfer(T* from, std::int64_t count, T* to) {
  if constexpr (std::same_as<T, std::string>) {
    return std::swap_ranges(from, from + count, to);
  } else {
    if (count != 1) return std::copy_n(from, count, to);
    *to = *from;  // Scalars are common, and a call to memmove costs more than they do.
    return to + 1;
  }
}

std::int64_t product_of(Sizes sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

/// Writes every value of a block of shape `padded`, and returns its end.
template <class T>
T* transfer_padded(T* from, Sizes shape, T* to, Sizes padded, const T& padding) {
  T* const end = to + product_of(padded);
  if (shape.size() <= 1 || std::ranges::equal(shape.subspan(1), padded.subspan(1))) {
    to = transfer(from, product_of(shape), to);
  } else {
    const std::int64_t stride = product_of(shape.subspan(1));
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      to = transfer_padded(from + i * stride, shape.subspan(1), to, padded.subspan(1), padding);
    }
  }
  std::fill(to, end, padding);
  return end;
}

template <class T>
void fill_column(std::span<Element> rows, std::size_t column, const Shape& shape,
                 const Tensor& padding, Tensor& out) {
  T* to = out.reset<T>(with_first(std::ssize(rows), shape)).data();
  const auto size = static_cast<std::int64_t>(out.size() / rows.size());
  for (Element& row : rows) {
    const std::span<T> values = row[column].values<T>();
    to = std::ssize(values) == size ? transfer(values.data(), size, to)
                                    : transfer_padded(values.data(), Sizes(row[column].shape()), to,
                                                      Sizes(shape), padding.item<T>());
  }
}

/// The usual case, in one pass: numbers of one shape. Returns false at a row that differs.
bool copy_equal_rows(std::span<Element> rows, std::size_t column, Tensor& out) {
  const Tensor& first = rows.front()[column];
  const DType dtype = first.dtype();
  if (dtype == DType::string) return false;
  const Shape shape = first.shape();
  const std::size_t size = first.bytes().size();
  out.reset(dtype, with_first(std::ssize(rows), shape));
  std::byte* to = out.bytes().data();
  for (const Element& row : rows) {
    const Tensor& tensor = Internals::tensors(row)[column];
    if (tensor.dtype() != dtype || tensor.shape() != shape) return false;
    copy_bytes(tensor.bytes().data(), size, to);
    to += size;
  }
  return true;
}

/// A padding value may be written as any number that means the same in the field's type.
Tensor as_padding_of(const Field& field, const Tensor& given) {
  Tensor value;
  if (given.size() == 1 && (given.dtype() == DType::string) == (field.dtype == DType::string)) {
    convert_values(given, field.dtype, value);
    Tensor back;
    convert_values(value, given.dtype(), back);
    if (back == given || field.dtype == DType::float32) return value;
  }
  throw Error(
      fmt::format("{} holds {}, so it cannot be padded with {}. Give padding_values by field, each "
                  "of its type.",
                  in_quotes(field.name), field.dtype, given));
}

Tensor padding_value_for(const Field& field, const PaddingValues& values) {
  if (const auto own = values.by_field().find(field.name); own != values.by_field().end()) {
    return as_padding_of(field, own->second);
  }
  // A scalar is never padded, so a name or an id does not stand in the way of one value for all.
  if (values.for_all() && field.shape.rank() > 0) return as_padding_of(field, *values.for_all());
  return {field.dtype, Shape()};
}

/// Refuses the names of fields that are not there.
void check_padded_fields(const Padding& padding, std::span<const std::string> fields) {
  std::vector<std::string> named;
  named.reserve(padding.shapes.size() + padding.values.by_field().size());
  for (const auto& [name, shape] : padding.shapes) named.push_back(name);
  for (const auto& [name, value] : padding.values.by_field()) named.push_back(name);
  find_fields(fields, named);
}

}  // namespace

Stacker::Stacker(std::string op, Schema rows, std::optional<Padding> padding)
    : op_(std::move(op)), rows_(std::move(rows)), padding_(std::move(padding)) {
  if (rows_.known()) plan(rows_, false);
}

Stacker Stacker::ragged(std::string op, Schema rows) {
  Stacker stacker(std::move(op), {});
  stacker.rows_ = std::move(rows);
  stacker.is_ragged_ = true;
  if (stacker.rows_.known()) stacker.plan(stacker.rows_, false);
  return stacker;
}

Schema Stacker::schema(std::int64_t batch_size) const {
  if (!rows_.known()) return {};
  std::vector<Field> fields;
  for (const Column& column : columns_) {
    Shape shape = column.field.shape;
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] = std::max(shape[axis], column.padded_shape[axis]);
    }
    if (!is_ragged_ || !column.extent) shape = with_first(batch_size, shape);
    fields.push_back({column.field.name, column.field.dtype, shape});
  }
  const std::int64_t extents = is_ragged_ ? offsets_for(batch_size) : batch_size;
  while (fields.size() < batch_names_->size()) {
    fields.push_back({(*batch_names_)[fields.size()], DType::int64, {extents}});
  }
  return Schema(std::move(fields));
}

void Stacker::pad_first_dimension(const std::string& field, std::int64_t length) {
  first_dimension_ = {field, length};
}

void Stacker::stack(std::span<Element> rows, Element& batch) {
  check_fields(rows);
  Internals::recycle(batch, batch_names_, rows.front().origin());
  if (!rows.front().origin().file.empty()) {
    for (const Element& row : rows) Internals::row_origins(batch).push_back(row.origin());
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<std::size_t>& extent = columns_[i].extent;
    if (is_ragged_ && extent) {
      join(rows, i, batch);
      continue;
    }
    if (may_need_padding(columns_[i]) || !copy_equal_rows(rows, i, batch[i])) {
      const Shape shape = measure(rows, i);
      with_type(columns_[i].field.dtype, [&]<class T>(std::type_identity<T>) {
        fill_column<T>(rows, i, shape, columns_[i].padding_value, batch[i]);
      });
    }
    if (!extent) continue;
    std::ranges::transform(rows, batch[*extent].reset<std::int64_t>({rows.size()}).begin(),
                           [i](const Element& row) { return row[i].shape()[0]; });
  }
}

void Stacker::plan(const Schema& rows, bool lengths_may_vary) try {
  const Names row_names = names_of(rows);
  if (padding_) check_padded_fields(*padding_, *row_names);
  const std::unordered_set<std::string_view> taken(row_names->begin(), row_names->end());
  const bool adds_extents = is_ragged_ || (padding_ && padding_->add_lengths);
  std::vector<std::string> names = *row_names;
  columns_.clear();
  for (const Field& field : rows.fields()) {
    Column& column = columns_.emplace_back(plan_column(field));
    if (!adds_extents) continue;
    const bool varies =
        field.shape.rank() > 0 && (lengths_may_vary || field.shape[0] == Shape::varies);
    const std::string name = is_ragged_ ? offsets_name(field.name) : field.name + "_length";
    // In a ragged batch, such a field would pass for offsets even beside one that does not vary.
    if ((varies || is_ragged_) && taken.contains(name)) {
      throw Error(fmt::format("the name {} is taken. Rename that field{}.", in_quotes(name),
                              is_ragged_ ? "" : ", or turn off add_lengths"));
    }
    if (!varies) continue;
    column.extent = names.size();
    names.push_back(name);
  }
  batch_names_ = make_names(std::move(names));
} catch (const Error& error) {
  throw Error(op_, error.reason());
}

Stacker::Column Stacker::plan_column(const Field& field) const {
  Column column{.field = field, .padded_shape = field.shape};
  for (std::size_t axis = 0; axis < field.shape.rank(); ++axis) {
    column.padded_shape[axis] = Shape::varies;
  }
  if (!padding_) return column;

  column.padding_value = padding_value_for(field, padding_->values);
  if (const auto shape = padding_->shapes.find(field.name); shape != padding_->shapes.end()) {
    const auto can_hold = [&](std::int64_t padded, std::int64_t size) {
      // A row's own size is left for measure(), whose message names the row.
      return padded == Shape::varies ||
             padded >= (rows_.known() ? std::max<std::int64_t>(size, 0) : 0);
    };
    if (!std::ranges::equal(shape->second, field.shape, can_hold)) {
      throw Error(fmt::format("{} has the shape {}, so it cannot be padded to {}.",
                              in_quotes(field.name), field.shape, shape->second));
    }
    column.padded_shape = shape->second;
  }
  return column;
}

bool Stacker::may_need_padding(const Column& column) const {
  if (!padding_ || column.field.shape.rank() == 0) return false;
  return !rows_.known() || std::ranges::count(column.field.shape, Shape::varies) > 0 ||
         padding_->shapes.contains(column.field.name) ||
         (first_dimension_ && first_dimension_->first == column.field.name);
}

void Stacker::check_fields(std::span<Element> rows) {
  const Element& first = rows.front();
  bool planned = batch_names_ && first.size() == columns_.size();
  for (std::size_t i = 0; planned && i < first.size(); ++i) {
    const Field& field = columns_[i].field;
    planned = first.names()[i] == field.name && first[i].dtype() == field.dtype &&
              first[i].shape().rank() == field.shape.rank();
  }
  if (!planned) plan(schema_of(first), true);

  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (Internals::names(rows[i]) == Internals::names(first)) continue;
    if (std::ranges::equal(rows[i].names(), first.names())) continue;
    throw Error(op_,
                fmt::format("row {} of the batch has the fields {}, but row 0 has {}.", i,
                            quoted_list(rows[i].names()), quoted_list(first.names())),
                rows[i].origin());
  }
}

/// An empty list may have any shape past its first dimension, since nothing could tell it.
void Stacker::join(std::span<Element> rows, std::size_t column, Element& batch) const {
  const auto has_items = [column](const Element& row) {
    return row[column].shape().rank() > 0 && row[column].shape()[0] > 0;
  };
  const std::size_t model = (std::ranges::find_if(rows, has_items) - rows.begin()) % rows.size();
  const DType dtype = rows[model][column].dtype();
  Shape shape = rows[model][column].shape();
  const std::span offsets = batch[*columns_[column].extent].reset<std::int64_t>({rows.size() + 1});
  offsets[0] = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Tensor& list = rows[i][column];
    const Shape& own = list.shape();
    if (list.dtype() != dtype || own.rank() != shape.rank() ||
        (own[0] > 0 && !std::equal(own.begin() + 1, own.end(), shape.begin() + 1))) {
      refuse(
          rows, i, column,
          fmt::format("{}{} in row {}. Only the first dimension may differ.", dtype, shape, model));
    }
    offsets[i + 1] = offsets[i] + own[0];
  }
  shape[0] = offsets.back();
  with_type(dtype, [&]<class T>(std::type_identity<T>) {
    T* to = batch[column].reset<T>(shape).data();
    for (Element& row : rows) {
      const std::span<T> values = row[column].values<T>();
      to = transfer(values.data(), std::ssize(values), to);
    }
  });
}

/// The shape that each row of this column gets.
Shape Stacker::measure(std::span<Element> rows, std::size_t column) const {
  const Tensor& first = rows.front()[column];
  Shape limit = columns_[column].padded_shape;
  if (first_dimension_ && first_dimension_->first == columns_[column].field.name) {
    limit[0] = first_dimension_->second;
  }
  Shape shape = first.shape();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Tensor& tensor = rows[i][column];
    const bool alike = padding_ ? tensor.shape().rank() == shape.rank() : tensor.shape() == shape;
    if (!alike || tensor.dtype() != first.dtype()) {
      const bool padding_helps =
          tensor.dtype() == first.dtype() && tensor.shape().rank() == shape.rank();
      refuse(
          rows, i, column,
          fmt::format("{}{} in row 0.{}", first.dtype(), first.shape(),
                      padding_helps ? " Padding, as by padded_batch(), makes shapes equal." : ""));
    }
    for (std::size_t axis = 0; padding_ && axis < shape.rank(); ++axis) {
      const std::int64_t size = tensor.shape()[axis];
      if (limit[axis] != Shape::varies && size > limit[axis]) {
        refuse(rows, i, column, fmt::format("the padded shape is {}. Rows are never cut.", limit));
      }
      shape[axis] = std::max({shape[axis], size, limit[axis]});
    }
  }
  return shape;
}

void Stacker::refuse(std::span<Element> rows, std::size_t row, std::size_t column,
                     std::string_view but) const {
  const Tensor& tensor = rows[row][column];
  throw Error(
      op_,
      fmt::format("{} is {}{} in row {} of the batch, but {}",
                  in_quotes(columns_[column].field.name), tensor.dtype(), tensor.shape(), row, but),
      rows[row].origin());
}

}  // namespace headrace
