#include "ocr/training/ranks.hpp"

#include <algorithm>

namespace headrace::ocr {
namespace {

class LoneRank final : public Ranks {
 public:
  int index() const override { return 0; }
  int count() const override { return 1; }
  void sum(std::span<float> /*values*/) override {}
  void sum(std::span<double> /*values*/) override {}
  std::string from_chief(std::string bytes) override { return bytes; }
  std::vector<std::string> from_each(const std::string& bytes) override { return {bytes}; }
};

}  // namespace

bool Ranks::any(bool own) {
  double ayes = own ? 1 : 0;
  sum(std::span(&ayes, 1));
  return ayes > 0;
}

Seat Ranks::seat_at(const std::string& thing) {
  const std::vector<std::string> named = from_each(thing);
  return {.index = static_cast<int>(std::count(named.begin(), named.begin() + index(), thing)),
          .count = static_cast<int>(std::ranges::count(named, thing))};
}

Ranks& lone_rank() {
  static LoneRank alone;
  return alone;
}

}  // namespace headrace::ocr
