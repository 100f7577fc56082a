#include "ocr/decode/confusions.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace headrace::ocr {
namespace {

enum class Edit : std::uint8_t { pair, drop, invent };

/// The last edit of a shortest way between each two prefixes, as [truth + 1][reading + 1].
std::vector<Edit> last_edits(std::u32string_view reading, std::u32string_view truth) {
  std::vector<std::size_t> costs(reading.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  std::vector<Edit> edits(costs.size(), Edit::invent);
  edits.reserve((truth.size() + 1) * costs.size());
  for (const char32_t right : truth) {
    std::size_t diagonal = costs[0]++;
    edits.push_back(Edit::drop);
    for (std::size_t i = 0; i < reading.size(); ++i) {
      const auto [cost, edit] = std::min(
          {std::pair(diagonal + (reading[i] == right ? 0 : 1), Edit::pair),
           std::pair(costs[i + 1] + 1, Edit::drop), std::pair(costs[i] + 1, Edit::invent)});
      diagonal = std::exchange(costs[i + 1], cost);
      edits.push_back(edit);
    }
  }
  return edits;
}

/// Removes the last character and returns it.
std::u32string take_last(std::u32string_view& text) {
  std::u32string last(1, text.back());
  text.remove_suffix(1);
  return last;
}

}  // namespace

void Confusions::add(std::u32string_view reading, std::u32string_view truth) {
  if (reading == truth) return;
  const std::vector<Edit> edits = last_edits(reading, truth);
  const std::size_t columns = reading.size() + 1;
  while (!reading.empty() || !truth.empty()) {
    const Edit edit = edits[truth.size() * columns + reading.size()];
    const std::u32string right = edit == Edit::invent ? U"" : take_last(truth);
    const std::u32string read = edit == Edit::drop ? U"" : take_last(reading);
    if (right != read) ++counts_[{right, read}];
  }
}

std::vector<Confusion> Confusions::commonest(std::size_t count) const {
  std::vector<Confusion> all;
  all.reserve(counts_.size());
  for (const auto& [sides, times] : counts_) all.push_back({sides.first, sides.second, times});
  std::ranges::sort(all, [](const Confusion& a, const Confusion& b) {
    return std::tie(b.count, a.truth, a.read) < std::tie(a.count, b.truth, b.read);
  });
  all.resize(std::min(count, all.size()));
  return all;
}

}  // namespace headrace::ocr
