#include "record/example/name_index.hpp"

#include <bit>

namespace headrace {

NameIndex::NameIndex(std::vector<std::string> names) {
  constexpr std::size_t slots_a_name = 8;
  slots_.assign(std::bit_ceil(slots_a_name * (names.size() + 8)), none);
  names_.reserve(names.size());
  for (std::string& name : names) {
    slots_[slot_of(name)] = static_cast<std::uint32_t>(names_.size());
    names_.push_back({ends_of(name), std::move(name)});
  }
}

}  // namespace headrace
