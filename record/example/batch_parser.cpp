#include "record/example/batch_parser.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "record/example/usual.hpp"

namespace headrace {
namespace {

/// A batch is read in blocks of records: first all features are found, and then each column takes
/// its own. A whole batch would have left the cache by then, and one record at a time would write
/// to thousands of places at once.
constexpr std::size_t records_in_block = 16;

/// Where a Feature message is in its record. None starts at 0.
struct MessageRange {
  std::uint32_t start = 0;
  std::uint32_t size = 0;
};

/// Sets the range of each feature in the index that the record has. False if one comes twice. After
/// a shuffle the `next` record lies anywhere in memory, so it is fetched at the pace of this one.
[[gnu::flatten]] bool find_messages(std::string_view record, std::string_view next,
                                    const NameIndex& index, MessageRange* ranges) {
  const auto note = [&index, ranges, next, first = record.data()](std::string_view key,
                                                                  std::string_view message) {
    const auto start = static_cast<std::uint32_t>(message.data() - first);
    __builtin_prefetch(next.data() + std::min<std::size_t>(start, next.size()));
    const std::uint32_t found = index.find(key);
    if (found == NameIndex::none) return true;
    return std::exchange(ranges[found], {start, static_cast<std::uint32_t>(message.size())})
               .start == 0;
  };
  return record.size() <= UINT32_MAX && for_each_usual_feature(record, note);
}

/// Whether the plan pads any dimension but a first one that varies.
bool pads_within(const Stacker::Column& plan) {
  for (std::size_t axis = 0; axis < plan.field.shape.rank(); ++axis) {
    const std::int64_t size = plan.field.shape[axis];
    if (size != Shape::varies && plan.padded_shape[axis] > size) return true;
  }
  return false;
}

std::vector<std::size_t> all_positions(const Schema& schema) {
  std::vector<std::size_t> positions(schema.fields().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

BatchParser::BatchParser(const ExampleParser& parser, const Stacker& stacker)
    : BatchParser(parser, stacker, all_positions(parser.schema())) {}

BatchParser::BatchParser(const ExampleParser& parser, const Stacker& stacker,
                         std::span<const std::size_t> picked)
    : parser_(parser), stacker_(stacker), suits_(!parser.is_sequence_) {
  std::vector<Place> by_position(parser.schema().fields().size());
  for (std::size_t i = 0; i < picked.size(); ++i) {
    by_position[picked[i]] = {&stacker.columns()[i], i};
    suits_ = suits_ && !pads_within(stacker.columns()[i]);
  }
  readers_.reserve(parser.features_.size());
  for (const ExampleParser::Wanted& wanted : parser.features_) {
    readers_.emplace_back(wanted.feature, wanted.row_size);
    places_.push_back(by_position[wanted.position]);
  }
}

bool BatchParser::parse(std::span<const std::string_view> records, Element& batch) {
  if (!suits_ || records.empty()) return false;
  Internals::recycle(batch, stacker_.batch_names());
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    readers_[i].begin(records.size(), places_[i].plan ? &batch[places_[i].position] : nullptr);
  }
  for (std::size_t first = 0; first < records.size(); first += records_in_block) {
    if (!read_block(records.subspan(first))) return false;
  }
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    if (!finish(readers_[i], places_[i], batch)) return false;
  }
  return true;
}

bool BatchParser::read_block(std::span<const std::string_view> rest) try {
  const std::span records = rest.first(std::min(records_in_block, rest.size()));
  const std::size_t columns = readers_.size();
  thread_local std::vector<MessageRange> all_ranges;
  all_ranges.assign(records.size() * columns, {});
  MessageRange* const ranges = all_ranges.data();
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::string_view next = rest[std::min(row + 1, rest.size() - 1)];
    if (!find_messages(records[row], next, parser_.feature_index_, ranges + row * columns))
      return false;
  }
  std::array<std::string_view, records_in_block> messages;
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < records.size(); ++row) {
      const auto [start, size] = ranges[row * columns + column];
      messages[row] = {records[row].data() + start, size};
    }
    if (!readers_[column].read(std::span(messages).first(records.size()))) return false;
  }
  return true;
} catch (const wire::Malformed&) {
  return false;
}

bool BatchParser::finish(const ColumnReader& reader, const Place& place, Element& batch) const {
  if (!reader.is_complete()) return false;
  if (!reader.holds_lists()) return true;
  Tensor* const extent = place.plan->extent ? &batch[*place.plan->extent] : nullptr;
  if (!stacker_.is_ragged()) return reader.write_padded(*place.plan, stacker_.pads(), extent);
  reader.write_ragged(*extent);
  return true;
}

}  // namespace headrace
