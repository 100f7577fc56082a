#include "record/tfds/parser.hpp"

#include <limits>
#include <map>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"

namespace headrace::tfds_format {
namespace {

/// The field of all of a leaf's values, each of which has this type and shape.
StoredField values_of(const Leaf& leaf, Field value, const std::string& key) {
  const bool is_nested = leaf.lengths.size() > 1;
  if (!leaf.lengths.empty()) {
    value.shape = with_first(is_nested ? Shape::varies : leaf.lengths[0], value.shape);
  }
  const bool has_default = leaf.is_optional && leaf.lengths.empty();
  return {.field = value,
          .key = is_nested ? key + "/ragged_flat_values" : key,
          .default_value = has_default ? std::optional(absent_value(value.dtype)) : std::nullopt};
}

Schema schema_of_stored(const std::vector<StoredField>& stored) {
  std::vector<Field> fields(stored.size());
  std::ranges::transform(stored, fields.begin(), &StoredField::field);
  return Schema(std::move(fields));
}

Features lists_of(const std::vector<StoredField>& stored) {
  Features lists;
  for (const StoredField& one : stored) {
    lists.emplace_back(one.key, Feature{one.stored_dtype(), {Shape::varies}});
  }
  return lists;
}

}  // namespace

Tensor absent_value(DType dtype) {
  return with_type(dtype, []<class T>(std::type_identity<T>) {
    if constexpr (Half<T>) {
      return Tensor(T(std::same_as<T, Float16> ? -0x1.ffcp15 : -0x1.fep127));
    } else {
      return Tensor(std::numeric_limits<T>::lowest());
    }
  });
}

Parser::Parser(const std::vector<Leaf>& leaves)
    : fields_(plan_fields(leaves)),
      schema_(schema_of_stored(fields_)),
      names_(names_of(schema_)),
      lists_(lists_of(fields_)) {}

std::vector<StoredField> Parser::plan_fields(const std::vector<Leaf>& leaves) {
  std::vector<StoredField> fields;
  std::map<std::string, std::size_t> first_in_sequence;
  for (const Leaf& leaf : leaves) {
    const std::size_t values = fields.size();
    const std::string key = leaf.has_stored_shape() ? leaf.name + "/value" : leaf.name;
    fields.push_back(values_of(leaf,
                               leaf.encoding == Encoding::none
                                   ? Field{leaf.name, leaf.dtype, leaf.shape}
                                   : Field{leaf.name, DType::string},
                               key));
    for (std::size_t level = 0; level + 1 < leaf.lengths.size(); ++level) {
      const Shape shape{level == 0 ? leaf.lengths[0] : Shape::varies};
      const std::size_t inner = level + 2 == leaf.lengths.size() ? values : fields.size() + 1;
      agreements_.push_back({inner, fields.size(), true});
      const Field lengths{row_lengths_name(leaf.name, level), DType::int64, shape};
      fields.push_back({lengths, fmt::format("{}/ragged_row_lengths_{}", key, level)});
    }
    if (leaf.has_stored_shape()) {
      const std::string name = shape_field_of(leaf.name);
      fields.push_back(values_of(leaf, {name, DType::int64, {leaf.shape.rank()}}, name));
      if (!leaf.lengths.empty()) agreements_.push_back({fields.size() - 1, values, false});
    }
    if (leaf.lengths.empty()) continue;
    const std::size_t outermost = leaf.lengths.size() > 1 ? values + 1 : values;
    const auto [first, is_first] = first_in_sequence.try_emplace(leaf.sequence, outermost);
    if (!is_first) agreements_.push_back({outermost, first->second, false});
  }
  return fields;
}

void Parser::parse(std::string_view record, Element& out) const {
  thread_local Element lists;
  lists_.parse(record, lists);
  Internals::recycle(out, names_);
  for (std::size_t i = 0; i < fields_.size(); ++i) fields_[i].make_whole(lists[i], out[i]);
  for (const Agreement& agreement : agreements_) check(agreement, out);
}

void Parser::check(const Agreement& agreement, const Element& row) const {
  const Tensor& other = row[agreement.other];
  const std::string& other_key = fields_[agreement.other].key;
  const std::int64_t rows = row[agreement.rows].shape()[0];
  const std::int64_t expected =
      agreement.is_sum ? row_offsets(other, other_key).back() : other.shape()[0];
  if (rows == expected) return;
  throw Error(fmt::format("the feature {} has the length {}, but {} {} {}.",
                          in_quotes(fields_[agreement.rows].key), with_commas(rows),
                          in_quotes(other_key), agreement.is_sum ? "adds up to" : "has",
                          with_commas(expected)));
}

}  // namespace headrace::tfds_format
