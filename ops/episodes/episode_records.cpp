#include "ops/episodes/episode_records.hpp"

#include <numeric>

#include "lib/core/fields.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "ops/sources/file_source.hpp"

namespace headrace {
namespace {

/// Empty unless the dataset ends in parsing Examples, and has no other fields.
std::vector<StoredField> stored_fields_of(const Dataset& dataset) {
  std::vector<StoredField> fields;
  if (const auto* parses = details_of_last_step<ParsesStoredFields>(dataset))
    fields = parses->fields;
  if (const auto* parses = details_of_last_step<ParsesRecords>(dataset)) {
    fields = parses->parser->stored_fields();
  }
  if (fields.size() != dataset.schema().fields().size()) fields.clear();
  return fields;
}

}  // namespace

std::variant<EpisodeRecords, std::string> EpisodeRecords::find(const Dataset& episodes) {
  EpisodeRecords records{.positions = std::vector<std::size_t>(episodes.schema().fields().size())};
  std::iota(records.positions.begin(), records.positions.end(), 0);
  for (const Dataset* dataset = &episodes; records.source == nullptr;) {
    const Node& node = Node::of(*dataset);
    const auto* picks = details_of_last_step<PicksFields>(*dataset);
    const std::vector<StoredField> stored = stored_fields_of(*dataset);
    if (const auto* stride = node.details_if<Stride>()) {
      records.strides.insert(records.strides.begin(), *stride);
    } else if (picks && !records.parser) {
      for (std::size_t& position : records.positions) position = picks->positions[position];
    } else if (!stored.empty() && !records.parser) {
      records.parser = &node;
      for (const std::size_t position : records.positions)
        records.fields.push_back(stored[position]);
    } else if (node.details_if<FileSource>() && node.open_random_access && records.parser) {
      records.source = &node;
      records.is_out_of_order = node.traits.is_random || node.traits.is_indexed_out_of_order;
    } else {
      return node.description;
    }
    if (!node.inputs.empty()) dataset = &node.input();
  }
  if (records.is_out_of_order && !records.strides.empty()) return records.source->description;
  records.names = names_of(episodes.schema());
  return records;
}

void EpisodeRecords::parse(Element& record, Element& episode) const {
  Element parsed;
  parser->details_if<Step>()->convert(record, parsed);
  Internals::recycle(episode, names, record.origin());
  for (std::size_t i = 0; i < positions.size(); ++i) swap(episode[i], parsed[positions[i]]);
}

}  // namespace headrace
