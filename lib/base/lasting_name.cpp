#include "lib/base/lasting_name.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <utility>

namespace headrace {
namespace {

struct LastingName {
  std::string text;
  std::atomic<LastingName*> next = nullptr;
};

// A hash table whose chains only ever grow at their ends.
constinit std::array<std::atomic<LastingName*>, std::size_t{1} << 16U> name_chains{};

/// The stored name, and whether it is new.
std::pair<const std::string&, bool> store_name(std::string name) {
  std::atomic<LastingName*>* link =
      &name_chains[std::hash<std::string>()(name) % name_chains.size()];
  auto added = std::make_unique<LastingName>();
  added->text = std::move(name);
  for (LastingName* found = nullptr; !link->compare_exchange_strong(found, added.get());) {
    if (found->text == added->text) return {found->text, false};
    link = &std::exchange(found, nullptr)->next;
  }
  return {added.release()->text, true};
}

}  // namespace

const std::string& lasting_name(std::string name) { return store_name(std::move(name)).first; }

bool is_first_sight(std::string name) { return store_name(std::move(name)).second; }

}  // namespace headrace
