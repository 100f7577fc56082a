#include "record/example/parser.hpp"

#include <algorithm>
#include <set>

#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "record/example/usual.hpp"
#include "record/example/value_list.hpp"
#include "record/example/wire.hpp"

namespace headrace {
namespace {

std::vector<std::string> keys_of(std::string_view record, std::uint32_t map) {
  std::set<std::string_view> keys;
  for_each_entry(record, map, [&](std::string_view key, std::string_view) { keys.insert(key); });
  return {keys.begin(), keys.end()};
}

/// To an Example, field 2 is unknown and may hold anything.
std::vector<std::string> feature_list_keys(std::string_view record) {
  try {
    return keys_of(record, feature_lists_map);
  } catch (const wire::Malformed&) {
    return {};
  }
}

std::string describe_contents(std::string_view record) {
  const std::vector<std::string> lists = feature_list_keys(record);
  const std::string features = quoted_list(keys_of(record, features_map));
  if (lists.empty()) return fmt::format("The record's features are {}.", features);
  return fmt::format(
      "The record is a SequenceExample, for parse_sequence_example(). Its context has {}, "
      "and its feature lists are {}.",
      features, quoted_list(lists));
}

/// Checks a list against its feature, and returns the number of rows of `row_size` in it.
std::size_t count_rows(const ValueList& values, std::string_view name, const Feature& feature,
                       std::size_t row_size) {
  if (values.dtype() && values.dtype() != feature.dtype) {
    throw Error(fmt::format("the feature {} holds {}, not {}.", in_quotes(name), *values.dtype(),
                            feature.dtype));
  }
  const std::size_t count = values.count();
  if (count == row_size) return 1;
  if (has_open_length(feature) && count % row_size == 0) return count / row_size;
  throw Error(fmt::format("the feature {} has {}, which the shape {} does not fit.",
                          in_quotes(name), counted(static_cast<std::int64_t>(count), "value"),
                          feature.shape));
}

/// Decodes a Feature message that is a usual list and fits the feature's shape. False for any
/// other.
bool decode_usual_feature(std::string_view values, const Feature& feature, std::size_t row_size,
                          Tensor& out) {
  const std::optional<std::size_t> count = count_usual_values(values, feature.dtype);
  if (!count) return false;
  if (!has_open_length(feature)) {
    if (*count != row_size) return false;
    out.reset(feature.dtype, feature.shape);
  } else if (feature.shape.rank() == 1) {
    out.reset(feature.dtype, {*count});
  } else {
    if (*count % row_size != 0) return false;
    Shape shape = feature.shape;
    shape[0] = static_cast<std::int64_t>(*count / row_size);
    out.reset(feature.dtype, shape);
  }
  decode_usual_values(values, out, 0);
  return true;
}

std::size_t check_feature(const Feature& feature) {
  if (feature.dtype != DType::int64 && feature.dtype != DType::float32 &&
      feature.dtype != DType::string) {
    throw Error(fmt::format("an Example holds int64, float32 or string, not {}.", feature.dtype));
  }
  const bool open = has_open_length(feature);
  const std::size_t row_size = size_of(open ? without_first(feature.shape) : feature.shape);
  if (open && row_size == 0) throw Error("rows of no values cannot be counted.");
  if (const auto& value = feature.default_value) {
    if (open || value->dtype() != feature.dtype ||
        (value->size() != 1 && value->size() != row_size)) {
      throw Error(
          fmt::format("{}{} cannot have the default {}.", feature.dtype, feature.shape, *value));
    }
  }
  return row_size;
}

}  // namespace

std::vector<std::string> feature_names_in(std::string_view record) try {
  std::vector<std::string> names = feature_list_keys(record);
  for_each_entry(record, features_map,
                 [&](std::string_view key, std::string_view) { names.emplace_back(key); });
  return names;
} catch (const wire::Malformed&) {
  return {};
}

ExampleParser::ExampleParser(const Features& features, const std::optional<Features>& sequence)
    : is_sequence_(sequence.has_value()) {
  std::vector<Field> fields;
  features_ = plan(features, false, fields);
  if (sequence) lists_ = plan(*sequence, true, fields);
  if (fields.empty()) throw Error("name at least one feature.");
  schema_ = Schema(std::move(fields));
  names_ = names_of(schema_);
  feature_index_ = index_of(features_);
  list_index_ = index_of(lists_);
}

std::vector<ExampleParser::Wanted> ExampleParser::plan(const Features& features, bool in_steps,
                                                       std::vector<Field>& fields) {
  std::vector<Wanted> wanted;
  for (const auto& [name, feature] : features) {
    try {
      wanted.push_back({name, feature, check_feature(feature), fields.size()});
    } catch (const Error& error) {
      throw Error(fmt::format("the feature {}: {}", in_quotes(name), error.reason()));
    }
    fields.push_back(
        {name, feature.dtype, in_steps ? with_first(Shape::varies, feature.shape) : feature.shape});
    if (in_steps && has_open_length(feature)) {
      fields.push_back({name + "_step_lengths", DType::int64, {Shape::varies}});
    }
  }
  std::ranges::sort(wanted, {}, &Wanted::name);
  return wanted;
}

std::vector<StoredField> ExampleParser::stored_fields() const {
  if (is_sequence_) return {};
  std::vector<StoredField> fields(features_.size());
  for (const Wanted& wanted : features_) {
    fields[wanted.position] = {schema_.fields()[wanted.position], wanted.name,
                               wanted.feature.default_value};
  }
  return fields;
}

void ExampleParser::parse(std::string_view record, Element& out) const {
  Internals::recycle(out, names_);
  try {
    if (!parse_usual(record, out)) parse_any(record, out);
  } catch (const wire::Malformed&) {
    throw Error(fmt::format("the record is not a valid tf.train.{}Example.",
                            is_sequence_ ? "Sequence" : ""));
  } catch (const Error& error) {
    throw Error(fmt::format("{} {}", error.reason(), describe_contents(record)));
  }
}

NameIndex ExampleParser::index_of(std::span<const Wanted> wanted) {
  std::vector<std::string> names(wanted.size());
  std::ranges::transform(wanted, names.begin(), &Wanted::name);
  return NameIndex(std::move(names));
}

/// Returns false at anything unusual, faults included.
bool ExampleParser::parse_usual(std::string_view record, Element& out) const {
  if (is_sequence_) return false;
  boost::container::small_vector<bool, 512> is_present(features_.size());
  const auto decode = [&](std::string_view key, std::string_view feature) {
    const std::uint32_t found = feature_index_.find(key);
    if (found == NameIndex::none) return true;
    const Wanted& wanted = features_[found];
    is_present[found] = !feature.empty();
    return feature.empty() ||
           decode_usual_feature(feature, wanted.feature, wanted.row_size, out[wanted.position]);
  };
  if (!for_each_usual_feature(record, decode)) return false;
  for (std::size_t i = 0; i < features_.size(); ++i) {
    if (!is_present[i] && !fill_absent(features_[i].feature, out[features_[i].position]))
      return false;
  }
  return true;
}

void ExampleParser::parse_any(std::string_view record, Element& out) const {
  boost::container::small_vector<std::optional<std::string_view>, 16> entries(features_.size() +
                                                                              lists_.size());
  const Entries of_features = Entries(entries.data(), entries.size()).first(features_.size());
  const Entries of_lists = Entries(entries.data(), entries.size()).last(lists_.size());
  locate(record, features_map, feature_index_, of_features);
  if (is_sequence_) locate(record, feature_lists_map, list_index_, of_lists);
  std::optional<std::vector<std::string>> list_keys;
  for (std::size_t i = 0; i < features_.size(); ++i) {
    const Wanted& wanted = features_[i];
    if (parse_feature(wanted, of_features[i].value_or(""), out[wanted.position])) continue;
    // A feature list must not pass for an absent feature, which would lose it in silence.
    if (!list_keys && !is_sequence_) list_keys = feature_list_keys(record);
    const bool is_a_list = list_keys && std::ranges::binary_search(*list_keys, wanted.name);
    if (is_a_list || !fill_absent(wanted.feature, out[wanted.position])) {
      throw Error(fmt::format("there is no feature {}.", in_quotes(wanted.name)));
    }
  }
  for (std::size_t i = 0; i < lists_.size(); ++i) {
    const Feature& feature = lists_[i].feature;
    if (!of_lists[i] && !feature.default_value && !has_open_length(feature)) {
      throw Error(fmt::format("there is no feature list {}.", in_quotes(lists_[i].name)));
    }
    parse_steps(lists_[i], of_lists[i].value_or(""), out);
  }
}

/// Finds each wanted feature's entry. Of two with one key, the later counts.
void ExampleParser::locate(std::string_view record, std::uint32_t map, const NameIndex& index,
                           Entries entries) {
  for_each_entry(record, map, [&](std::string_view key, std::string_view entry) {
    if (const std::uint32_t found = index.find(key); found != NameIndex::none)
      entries[found] = entry;
  });
}

/// False if the entry holds no list.
bool ExampleParser::parse_feature(const Wanted& wanted, std::string_view entry, Tensor& out) {
  ValueList values;
  for (wire::Fields parts(entry); parts.next(entry_value);) values.merge(parts.bytes());
  if (!values.dtype()) return false;
  const Feature& feature = wanted.feature;
  const std::size_t rows = count_rows(values, wanted.name, feature, wanted.row_size);
  if (has_open_length(feature)) {
    Shape shape = feature.shape;
    shape[0] = static_cast<std::int64_t>(rows);
    out.reset(feature.dtype, shape);
  } else {
    out.reset(feature.dtype, feature.shape);
  }
  values.decode(out, 0);
  return true;
}

/// False for a feature that every record must have.
bool ExampleParser::fill_absent(const Feature& feature, Tensor& out) {
  if (feature.default_value) {
    out.reset(feature.dtype, feature.shape);
    fill_with(*feature.default_value, out, 0, out.size());
  } else if (has_open_length(feature)) {
    out.reset(feature.dtype, with_first(0, without_first(feature.shape)));
  } else {
    return false;
  }
  return true;
}

/// Steps of varying length are padded to the longest, and their lengths go in the next field.
void ExampleParser::parse_steps(const Wanted& wanted, std::string_view entry, Element& out) {
  const Feature& feature = wanted.feature;
  std::vector<ValueList> steps;
  std::vector<std::int64_t> lengths;
  for (wire::Fields parts(entry); parts.next(entry_value);) {
    for (wire::Fields items(parts.bytes()); items.next(repeated_item);) {
      ValueList& values = steps.emplace_back();
      values.merge(items.bytes());
      const bool takes_default = !values.dtype() && feature.default_value;
      lengths.push_back(static_cast<std::int64_t>(
          takes_default ? 1 : count_rows(values, wanted.name, feature, wanted.row_size)));
    }
  }
  Shape step_shape = feature.shape;
  if (has_open_length(feature)) {
    step_shape[0] = lengths.empty() ? 0 : std::ranges::max(lengths);
    out[wanted.position + 1] = Tensor(lengths);
  }
  Tensor& tensor = out[wanted.position] =
      Tensor(feature.dtype, with_first(std::ssize(steps), step_shape));
  const std::size_t step_size = size_of(step_shape);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].dtype() && feature.default_value) {
      fill_with(*feature.default_value, tensor, i * step_size, step_size);
    }
    steps[i].decode(tensor, i * step_size);
  }
}

}  // namespace headrace
