#pragma once

#include <cstdint>
#include <headrace/op.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ops/engine/node.hpp"

namespace headrace {

/// All that decides a dataset's output, but for the seed and users' functions.
class Fingerprint {
 public:
  struct Entry {
    std::string description;
    std::uint32_t checksum = 0;
    std::vector<Content> contents{};
    bool names_a_rank = false;
  };

  /// Looks at the sources' data as it is now.
  explicit Fingerprint(const Dataset& dataset);

  const std::vector<Entry>& entries() const { return entries_; }
  const Division& division() const { return division_; }

 private:
  void add(const Node& node, bool is_for_all_ranks);

  std::vector<Entry> entries_;
  Division division_;
};

struct Position {
  std::uint64_t seed = 0;
  Cursor cursor{};
};

std::string encode_position(const Position& position, const Fingerprint& fingerprint);

/// Throws Error if the bytes are damaged, or if the fingerprint differs, saying where.
Position decode_position(std::string_view bytes, const Fingerprint& fingerprint);

}  // namespace headrace
