#include "record/example/batch_parser.hpp"

#include <algorithm>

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

}  // namespace

BatchParser::BatchParser(const ExampleParser& parser, const Stacker& stacker)
    : parser_(parser), stacker_(stacker), suits_(!parser.is_sequence_) {
  const std::span<const Stacker::Column> plans = stacker.columns();
  std::vector<std::size_t> lengths_before{plans.size()};
  for (const Stacker::Column& plan : plans) {
    lengths_before.push_back(lengths_before.back() + (plan.has_length ? 1 : 0));
    suits_ = suits_ && !pads_within(plan);
  }
  for (const ExampleParser::Wanted& wanted : parser.features_) {
    columns_.push_back({&wanted, &plans[wanted.position], lengths_before[wanted.position]});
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
      return has_open_length(column.wanted->feature)
                 ? write_open(column, batch)
                 : write_fixed(column, batch[column.wanted->position]);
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
  Tensor& out = batch[column.wanted->position];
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
