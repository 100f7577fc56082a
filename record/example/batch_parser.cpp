#include "record/example/batch_parser.hpp"

#include <algorithm>
#include <numeric>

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
  if (!read(records)) return false;
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    if (!finish(readers_[i], places_[i], batch)) return false;
  }
  return true;
}

bool BatchParser::read(std::span<const std::string_view> records) try {
  const NameIndex& index = parser_.feature_index_;
  ColumnReader* const readers = readers_.data();
  for (std::size_t row = 0; row < records.size(); ++row) {
    const auto read_feature = [&index, readers, row](std::string_view key,
                                                     std::string_view feature) {
      const std::uint32_t found = index.find(key);
      return found == NameIndex::none || readers[found].read(row, feature);
    };
    if (!for_each_usual_feature(records[row], read_feature)) return false;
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
