#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ops/engine/row.hpp"

namespace headrace {

/// Rows in numbered slots, in little more memory than their values. An element costs hundreds of
/// bytes for each field, so in a large reservoir a small one is packed into one piece of memory.
class Reservoir {
 public:
  explicit Reservoir(std::int64_t most_rows);
  Reservoir(const Reservoir&) = delete;
  Reservoir& operator=(const Reservoir&) = delete;
  ~Reservoir();

  std::int64_t size() const { return std::ssize(slots_); }

  void prefetch(std::int64_t slot) const {
    if (slot < size()) __builtin_prefetch(&slots_[slot], 1);
  }

  /// Puts `row` in a slot, which may be a new one, and gives back any row that was there.
  void exchange(std::int64_t slot, Row& row) {
    if (slot >= size()) slots_.resize(slot + 1);
    if (packs_ && (row.source() == nullptr || !layouts_.empty())) [[unlikely]] {
      exchange_packed(slots_[slot], row);
    } else {
      swap(slots_[slot], row);
    }
  }

  /// Takes a slot's row out. The last slot's moves into its place.
  void remove(std::int64_t slot, Row& out);

 private:
  class Layout;

  void exchange_packed(Row& resident, Row& row);
  const Layout* layout_for(const Element& element);
  void give(Row& resident, Row& out) const;

  bool packs_;
  std::vector<Row> slots_;
  std::vector<std::unique_ptr<Layout>> layouts_;
  Row packed_;
};

}  // namespace headrace
