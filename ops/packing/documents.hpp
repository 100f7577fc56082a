#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/engine/patience.hpp"
#include "ops/engine/retaining_input.hpp"
#include "ops/packing/row_packer.hpp"

namespace headrace {

/// The documents that pack has read, and not yet given out in full. They are all the good ones with
/// any tokens from some row of the input on, so a position needs only that row's number.
class HeldDocuments {
 public:
  struct Document {
    Element row{};
    std::int64_t tokens = 0;
    std::int64_t number = 0;
    RetainingInput::Ticket ticket = 0;
  };

  HeldDocuments(const RowPacker& packer, const Scope& scope, CursorReader& from);

  /// Reads until they have so many tokens, or the input ends. After an error it can go on.
  void read_until(std::int64_t tokens);

  /// Oldest first.
  std::span<const Document> all() const { return std::span(documents_).first(count_); }

  /// Lets go of the oldest.
  void release(std::size_t count);

  void save(Cursor& to) const;

 private:
  Element& spare_row();
  void hold_spare_row(std::int64_t number);

  const RowPacker& packer_;
  Patience patience_{pack_op, 1'000'000, "rows were all empty"};
  RetainingInput input_;
  std::vector<Document> documents_;  // Those after the first count_ are kept for their memory.
  std::size_t count_ = 0;
  std::int64_t tokens_ = 0;
};

}  // namespace headrace
