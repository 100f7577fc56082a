#pragma once

#include <cstdint>
#include <headrace/headrace.hpp>
#include <string>
#include <vector>

#include "tests/support/harness.hpp"

namespace headrace::testing {

using Payloads = std::vector<std::string>;

/// Examples whose "id" counts from `first`, with id % 5 copies of it in "tokens".
inline Payloads numbered_examples(std::int64_t count, std::int64_t first = 0) {
  Payloads payloads;
  for (std::int64_t id = first; id < first + count; ++id) {
    payloads.push_back(Example().set("id", id).set("tokens", Integers(id % 5, id)).serialize());
  }
  return payloads;
}

/// Returns the path.
inline std::string write_records(const std::string& path, const Payloads& payloads,
                                 const RecordWriterOptions& options = {.overwrite = true}) {
  RecordWriter writer(path, options);
  for (const std::string& payload : payloads) writer.write(payload);
  writer.close();
  return path;
}

/// The strings in each row's first field.
inline Payloads strings_of(const Rows& rows) {
  Payloads payloads;
  for (const Element& row : rows) payloads.push_back(row[0].item<std::string>());
  return payloads;
}

inline Dataset parse_ids(const Dataset& records) {
  return records.parse_example({{"id", fixed<std::int64_t>()}});
}

}  // namespace headrace::testing
