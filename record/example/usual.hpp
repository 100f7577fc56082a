#pragma once

// The encoding of an Example that every common writer makes, where each message holds just what it
// must. It can be read in one pass. Anything else is left to ExampleParser's general path.

#include <cstdint>
#include <headrace/feature.hpp>
#include <string_view>

#include "record/example/value_list.hpp"
#include "record/example/wire.hpp"

namespace headrace {

// Field numbers in example.proto, and in the entries of any protobuf map.
constexpr std::uint32_t features_map = 1;
constexpr std::uint32_t feature_lists_map = 2;
constexpr std::uint32_t repeated_item = 1;
constexpr std::uint32_t entry_key = 1;
constexpr std::uint32_t entry_value = 2;

inline bool has_open_length(const Feature& feature) {
  return feature.shape.rank() > 0 && feature.shape[0] == Shape::varies;
}

/// Calls visit(key, entry) for each entry of one of the record's two maps, however it is encoded.
template <class Visit>
void for_each_entry(std::string_view record, std::uint32_t map, Visit visit) {
  for (wire::Fields maps(record); maps.next(map);) {
    for (wire::Fields entries(maps.bytes()); entries.next(repeated_item);) {
      std::string_view key;
      for (wire::Fields parts(entries.bytes()); parts.next(entry_key);) key = parts.bytes();
      visit(key, entries.bytes());
    }
  }
}

/// Calls visit(key, feature) for each Feature message, while that returns true. Returns whether it
/// reached the end. Throws wire::Malformed.
template <class Visit>
[[gnu::always_inline]] inline bool for_each_usual_feature(std::string_view record, Visit visit) {
  if (!wire::unwrap(record, features_map)) return false;
  while (!record.empty()) {
    std::string_view entry;
    std::string_view key;
    const bool is_usual = wire::take_field(record, repeated_item, entry) &&
                          wire::take_field(entry, entry_key, key) &&
                          wire::unwrap(entry, entry_value);
    if (!is_usual || !visit(key, entry)) return false;
  }
  return true;
}

/// If a Feature message is one string or one packed run of this type, replaces it with that run.
[[gnu::always_inline]] inline bool unwrap_run(std::string_view& feature, DType dtype) {
  if (!wire::unwrap(feature, list_field_of(dtype))) return false;
  return (feature.empty() && dtype != DType::string) || wire::unwrap(feature, repeated_item);
}

}  // namespace headrace
