#include "record/example/batch_parser.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/bytes.hpp"
#include "lib/core/values.hpp"
#include "record/example/usual.hpp"

namespace headrace {
namespace {

/// Whether the plan pads any dimension but a first one that varies.
bool pads_within(const Stacker::Column& plan) {
  for (std::size_t axis = 0; axis < plan.field.shape.rank(); ++axis) {
    const std::int64_t size = plan.field.shape[axis];
    if (size != Shape::varies && plan.padded_shape[axis] > size) return true;
  }
  return false;
}

bool is_absent(std::string_view run) { return run.data() == nullptr; }

/// Writes each run at the start of its own row of `out`, and pads the rest of that.
template <class T>
void write_padded(std::span<const std::string_view> runs, const Tensor& padding, Tensor& out) {
  const std::span<T> values = out.values<T>();
  const std::size_t width = values.size() / runs.size();
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const std::size_t first = row * width;
    const std::size_t end = is_absent(runs[row]) ? first : decode_run(runs[row], out, first);
    if (end == first + width) continue;
    std::fill(values.begin() + end, values.begin() + first + width, padding.item<T>());
  }
}

std::vector<std::size_t> all_positions(const Schema& schema) {
  std::vector<std::size_t> positions(schema.fields().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

/// Counting a run of integers does not notice this, as decoding it would.
bool has_overlong_varint(std::string_view run) {
  const auto goes_on = [](char byte, bool /*unused*/) { return !wire::ends_varint(byte); };
  return run.size() > 10 && std::search_n(run.begin(), run.end(), 10, true, goes_on) != run.end();
}

}  // namespace

BatchParser::BatchParser(const ExampleParser& parser, const Stacker& stacker)
    : BatchParser(parser, stacker, all_positions(parser.schema())) {}

BatchParser::BatchParser(const ExampleParser& parser, const Stacker& stacker,
                         std::span<const std::size_t> picked)
    : parser_(parser), stacker_(stacker), suits_(!parser.is_sequence_) {
  std::vector<Column> by_position(parser.schema().fields().size());
  std::size_t length_position = picked.size();
  for (std::size_t i = 0; i < picked.size(); ++i) {
    const Stacker::Column& plan = stacker.columns()[i];
    by_position[picked[i]] = {.plan = &plan, .position = i, .length_position = length_position};
    length_position += plan.has_length ? 1 : 0;
    suits_ = suits_ && !pads_within(plan);
  }
  for (const ExampleParser::Wanted& wanted : parser.features_) {
    columns_.emplace_back(by_position[wanted.position]).wanted = &wanted;
  }
}

bool BatchParser::parse(std::span<const std::string_view> records, Element& batch) {
  if (!suits_ || records.empty()) return false;
  for (Column& column : columns_) column.runs.assign(records.size(), {});
  last_keys_.clear();
  Internals::recycle(batch, stacker_.batch_names());
  try {
    for (std::size_t row = 0; row < records.size(); ++row) {
      if (!locate(records[row], row)) return false;
    }
    return std::ranges::all_of(columns_, [&](Column& column) {
      if (column.plan == nullptr) return is_sound(column);
      return has_open_length(column.wanted->feature) ? write_open(column, batch)
                                                     : write_fixed(column, batch[column.position]);
    });
  } catch (const wire::Malformed&) {
    return false;
  }
}

bool BatchParser::locate(std::string_view record, std::size_t row) {
  std::size_t place = 0;
  return for_each_usual_feature(record, [&](std::string_view key, std::string_view run) {
    if (place == last_keys_.size()) last_keys_.push_back({key, find(key)});
    Key& last = last_keys_[place++];
    if (!same_bytes(key, last.name)) last = {key, find(key)};
    if (last.column == nullptr) return true;
    std::string_view& found = last.column->runs[row];
    if (!is_absent(found) || !unwrap_run(run, last.column->wanted->feature.dtype)) return false;
    found = run;
    return true;
  });
}

BatchParser::Column* BatchParser::find(std::string_view key) {
  std::size_t guess = 0;
  const ExampleParser::Wanted* wanted = ExampleParser::find(parser_.features_, key, guess);
  return wanted ? &columns_[wanted - parser_.features_.data()] : nullptr;
}

bool BatchParser::is_sound(const Column& column) {
  const Feature& feature = column.wanted->feature;
  const std::size_t size = column.wanted->row_size;
  return std::ranges::all_of(column.runs, [&](std::string_view run) {
    if (is_absent(run)) return feature.default_value || has_open_length(feature);
    if (feature.dtype == DType::int64 && has_overlong_varint(run)) return false;
    const std::size_t count = count_in_run(feature.dtype, run);
    return count == size || (has_open_length(feature) && count % size == 0);
  });
}

bool BatchParser::write_fixed(const Column& column, Tensor& out) {
  const Feature& feature = column.wanted->feature;
  const std::size_t size = column.wanted->row_size;
  out.reset(feature.dtype, with_first(std::ssize(column.runs), feature.shape));
  std::size_t first = 0;
  for (const std::string_view run : column.runs) {
    if (is_absent(run)) {
      if (!feature.default_value) return false;
      fill_with(*feature.default_value, out, first, size);
    } else {
      if (count_in_run(feature.dtype, run) != size) return false;
      decode_run(run, out, first);
    }
    first += size;
  }
  return true;
}

bool BatchParser::write_open(Column& column, Element& batch) const {
  const Feature& feature = column.wanted->feature;
  const auto step = static_cast<std::int64_t>(column.wanted->row_size);
  column.lengths.resize(column.runs.size());
  for (std::size_t row = 0; row < column.runs.size(); ++row) {
    const std::string_view run = column.runs[row];
    auto length = static_cast<std::int64_t>(is_absent(run) ? 0 : count_in_run(feature.dtype, run));
    if (step > 1) {
      if (length % step != 0) return false;
      length /= step;
    }
    column.lengths[row] = length;
  }

  const auto [shortest, longest] = std::ranges::minmax(column.lengths);
  const std::int64_t limit = column.plan->padded_shape[0];
  if ((limit != Shape::varies && longest > limit) || (!stacker_.pads() && shortest != longest)) {
    return false;
  }
  Shape shape = feature.shape;
  shape[0] = std::max(longest, limit);
  Tensor& out = batch[column.position];
  out.reset(feature.dtype, with_first(std::ssize(column.runs), shape));
  with_type(feature.dtype, [&]<class T>(std::type_identity<T>) {
    write_padded<T>(column.runs, column.plan->padding_value, out);
  });
  if (column.plan->has_length) {
    Tensor& lengths = batch[column.length_position];
    std::ranges::copy(column.lengths, lengths.reset<std::int64_t>({column.runs.size()}).begin());
  }
  return true;
}

}  // namespace headrace
