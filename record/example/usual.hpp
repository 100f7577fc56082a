#pragma once

// The encoding of an Example that every common writer makes, where each message holds just what it
// must. It can be read in one pass. Anything else is left to ExampleParser's general path.

#include <cstdint>
#include <headrace/feature.hpp>
#include <optional>
#include <string_view>

#include "lib/base/bytes.hpp"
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

/// The two bytes that start a string or a message of under 128 bytes, as they are loaded.
constexpr std::uint32_t short_header(std::uint32_t number, std::size_t size) {
  return wire::tag(number, wire::Type::length) | static_cast<std::uint32_t>(size) << 8U;
}

/// Takes an entry of under 128 bytes, as nearly all of a wide record's are. Its lengths are single
/// bytes, so a few comparisons do for all its headers. False, and takes nothing, for any other.
[[gnu::always_inline]] inline bool take_short_entry(std::string_view& entries,
                                                    std::string_view& key,
                                                    std::string_view& feature) {
  constexpr std::uint32_t tags = short_header(repeated_item, 0) | short_header(entry_key, 0) << 16U;
  const char* const at = entries.data();
  if (entries.size() < 4 || (load<std::uint32_t>(at) & 0x80ff80ff) != tags) return false;
  const std::size_t end = 2 + static_cast<std::uint8_t>(at[1]);
  const std::size_t key_size = static_cast<std::uint8_t>(at[3]);
  const std::size_t start = 4 + key_size + 2;
  if (start > end || end > entries.size() ||
      load<std::uint16_t>(at + start - 2) != short_header(entry_value, end - start)) {
    return false;
  }
  key = {at + 4, key_size};
  feature = {at + start, end - start};
  entries.remove_prefix(end);
  return true;
}

/// Calls visit(key, feature) for each Feature message, while that returns true. Returns whether it
/// reached the end. Throws wire::Malformed.
template <class Visit>
[[gnu::always_inline]] inline bool for_each_usual_feature(std::string_view record, Visit visit) {
  if (!record.empty() && !wire::unwrap(record, features_map)) return false;
  while (!record.empty()) {
    std::string_view entry;
    std::string_view key;
    const bool is_usual =
        take_short_entry(record, key, entry) ||
        (wire::take_field(record, repeated_item, entry) &&
         wire::take_field(entry, entry_key, key) && wire::unwrap(entry, entry_value));
    if (!is_usual || !visit(key, entry)) return false;
  }
  return true;
}

/// If a Feature message is one packed run of these numbers, replaces it with that run.
[[gnu::always_inline]] inline bool unwrap_run(std::string_view& feature, DType dtype) {
  const std::size_t size = feature.size();
  if (size >= 4 && size < 128 &&
      load<std::uint32_t>(feature.data()) == (short_header(list_field_of(dtype), size - 2) |
                                              short_header(repeated_item, size - 4) << 16U)) {
    feature.remove_prefix(4);
    return true;
  }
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
