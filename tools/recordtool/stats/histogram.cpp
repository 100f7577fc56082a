#include "recordtool/stats/histogram.hpp"

#include <algorithm>
#include <utility>

namespace headrace::recordtool {

void Histogram::add(std::int64_t value) {
  constexpr std::uint64_t most_bins = 12;
  ++count_;
  sum_ += static_cast<double>(value);
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  // The difference of two int64 values fits only an unsigned type.
  while (static_cast<std::uint64_t>(max_ >> shift_) - static_cast<std::uint64_t>(min_ >> shift_) >=
         most_bins) {
    ++shift_;
    for (const auto& [bin, count] : std::exchange(bins_, {})) bins_[bin >> 1] += count;
  }
  ++bins_[value >> shift_];
}

Json Histogram::describe() const {
  if (count_ == 0) return nullptr;
  const std::int64_t width = std::int64_t{1} << shift_;
  Json bins = Json::array();
  for (std::int64_t i = 0; i <= (max_ >> shift_) - (min_ >> shift_); ++i) {
    const std::int64_t bin = (min_ >> shift_) + i;
    bins.push_back({{"from", std::max(bin * width, min_)},
                    {"to", std::min(bin * width + (width - 1), max_)},
                    {"count", bins_.contains(bin) ? bins_.at(bin) : 0}});
  }
  return {{"min", min_},
          {"max", max_},
          {"mean", sum_ / static_cast<double>(count_)},
          {"histogram", std::move(bins)}};
}

}  // namespace headrace::recordtool
