#include "ops/episodes/episode_table.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/sources/file_source.hpp"
#include "record/steps/cache.hpp"

namespace headrace {
namespace {

using Entries = std::vector<EpisodeTable::Entry>;

EpisodeTable::Keys keys_in(const step_index::Header& header,
                           const std::vector<StoredField>& fields) {
  std::map<std::string_view, std::uint32_t> numbers;
  for (int key = 0; key < header.keys_size(); ++key) numbers[header.keys(key)] = key;
  const auto number_of = [&](const std::string& key) {
    const auto found = numbers.find(key);
    return found == numbers.end() ? step_index::no_key : found->second;
  };
  EpisodeTable::Keys keys;
  for (const StoredField& field : fields) {
    keys.of_values.push_back(number_of(field.key));
    keys.of_offsets.push_back(number_of(step_index::key_of_offsets(field.key)));
  }
  return keys;
}

/// The first dimension that the field would have, if its feature has so many values.
std::optional<std::int64_t> rows_of_values(const StoredField& stored, std::int64_t values) {
  const std::int64_t fixed_rows = stored.field.shape[0];
  const std::int64_t each = stored.values_per_row();
  if (each == 0 || (values == 0 && stored.default_value)) {
    return fixed_rows == Shape::varies ? 0 : fixed_rows;
  }
  const bool fits =
      values % each == 0 && (fixed_rows == Shape::varies || values / each == fixed_rows);
  return fits ? std::optional(values / each) : std::nullopt;
}

/// Nothing unless all fields agree.
std::optional<std::int64_t> steps_in(const step_index::Header::Record& record,
                                     const std::vector<StoredField>& fields,
                                     const std::vector<std::uint32_t>& keys,
                                     const std::vector<std::size_t>& fields_by_step) {
  const auto rows_of = [&](std::size_t field) {
    const auto column = std::ranges::find(record.keys(), keys[field]) - record.keys().begin();
    return rows_of_values(
        fields[field], column < record.keys_size() ? record.counts(static_cast<int>(column)) : 0);
  };
  const std::optional<std::int64_t> steps = rows_of(fields_by_step.front());
  const auto agrees = [&](std::size_t field) { return rows_of(field) == steps; };
  // A damaged record keeps the places that it had while it was sound, if they can still be told.
  if (!record.is_sound() && steps == 0) return {};
  return std::ranges::all_of(fields_by_step, agrees) ? steps : std::nullopt;
}

Entries with_stride(const Entries& all, const Stride& stride) {
  Entries kept;
  for (std::int64_t i = stride.first; i < std::ssize(all) && std::ssize(kept) < stride.most;
       i += stride.step) {
    kept.push_back(all[i]);
  }
  return kept;
}

}  // namespace

EpisodeTable::EpisodeTable(const EpisodeRecords& records,
                           const std::vector<std::size_t>& fields_by_step) {
  const std::vector<FilePart>& parts = *records.source->details_if<FileSource>()->parts;
  std::vector<Entries> by_part(parts.size());
  keys.resize(parts.size());
  const auto list_episodes = [&](std::size_t part, const step_index::Header& header) {
    keys[part] = keys_in(header, records.fields);
    const RecordRange range = parts[part].range_within(header.records_size());
    for (std::int64_t number = range.first; number < range.end; ++number) {
      const auto& record = header.records(static_cast<int>(number));
      const auto count = steps_in(record, records.fields, keys[part].of_values, fields_by_step);
      by_part[part].push_back({static_cast<std::uint32_t>(part), count && record.is_sound(), number,
                               step_index::RecordPlace(record), count.value_or(1)});
    }
  };
  indexes = step_index::find_or_make(*records.source->files, list_episodes);

  for (Entries& entries : by_part)
    std::ranges::move(Entries(std::move(entries)), std::back_inserter(episodes));
  for (const Stride& stride : records.strides) episodes = with_stride(episodes, stride);
  for (Entry& episode : episodes) episode.first_step = std::exchange(steps, steps + episode.steps);
  if (steps > 0 || episodes.empty()) return;
  throw Error("steps", fmt::format("no episode has any values of the feature {}.",
                                   in_quotes(records.fields[fields_by_step.front()].key)));
}

const EpisodeTable::Entry& EpisodeTable::episode_of(std::int64_t step) const {
  return *(std::ranges::upper_bound(episodes, step, {}, &Entry::first_step) - 1);
}

}  // namespace headrace
