#pragma once

// The encoding of an Example that every common writer makes, where each message holds just what it
// must. It can be read in one pass. Anything else is left to ExampleParser's general path.

#include <cstdint>
#include <headrace/feature.hpp>
#include <optional>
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
  if (!record.empty() && !wire::unwrap(record, features_map)) return false;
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

/// If a Feature message is one packed run of these numbers, replaces it with that run.
[[gnu::always_inline]] inline bool unwrap_run(std::string_view& feature, DType dtype) {
  if (!wire::unwrap(feature, list_field_of(dtype))) return false;
  return feature.empty() || wire::unwrap(feature, repeated_item);
}

/// Calls visit(string) for each in a Feature message. False unless that is just a list of strings.
template <class Visit>
bool for_each_usual_string(std::string_view feature, Visit visit) {
  if (!wire::unwrap(feature, list_field_of(DType::string))) return false;
  for (std::string_view string; !feature.empty(); visit(string)) {
    if (!wire::take_field(feature, repeated_item, string)) return false;
  }
  return true;
}

/// The number of values in a Feature message, if it is a usual list of this type. A list of numbers
/// is replaced with its run.
inline std::optional<std::size_t> count_usual_values(std::string_view& feature, DType dtype) {
  if (dtype != DType::string) {
    if (!unwrap_run(feature, dtype)) return {};
    return count_in_run(dtype, feature);
  }
  std::size_t count = 0;
  if (!for_each_usual_string(feature, [&](std::string_view /*string*/) { ++count; })) return {};
  return count;
}

/// Writes what count_usual_values() has left and counted, from the position `first` on. It may
/// write zeros further on.
inline void decode_usual_values(std::string_view values, Tensor& out, std::size_t first) {
  if (out.dtype() == DType::string) {
    for_each_usual_string(values,
                          [&](std::string_view one) { first = decode_run(one, out, first); });
  } else {
    decode_run(values, out, first);
  }
}

}  // namespace headrace
