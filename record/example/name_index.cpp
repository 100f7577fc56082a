#include "record/example/name_index.hpp"

#include <bit>

namespace headrace {

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
  constexpr std::size_t slots_a_name = 8;
  slots_.assign(std::bit_ceil(slots_a_name * (names_.size() + 8)), none);
  for (std::uint32_t i = 0; i < names_.size(); ++i) slots_[slot_of(names_[i])] = i;
}

}  // namespace headrace
