// tools/tidy requires exactly the findings that are marked here, to show that its shortcuts hide
// none: in a test case's macro, in a template, and where the evidence is in a system header.

#include <doctest/doctest.h>

#include <string>
#include <utility>
#include <variant>
#include <vector>

TEST_CASE("a moved string") {
  std::string first = "text";
  const std::string second = std::move(first);
  CHECK(first.size() == second.size());  // finds bugprone-use-after-move
}

namespace headrace {

template <class Texts>
std::size_t total_size(const Texts& texts) {
  std::size_t total = 0;
  for (std::string text : texts) total += text.size();  // finds performance-for-range-copy
  return total;
}

std::size_t TotalSize() {  // finds readability-identifier-naming
  return total_size(std::vector<std::string>{});
}

int value_of(const std::variant<int, float>& number) noexcept {  // finds bugprone-exception-escape
  return std::get<int>(number);
}

}  // namespace headrace
