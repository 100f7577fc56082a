#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace headrace::ocr {

/// All the lines that it is given, or every second, fourth and so on, to stay within a size.
class TextSample {
 public:
  static constexpr std::size_t max_characters = 500'000;

  void add(std::u32string line) {
    if (seen_++ % stride_ != 0 || line.empty()) return;
    characters_ += line.size();
    lines_.push_back(std::move(line));
    if (characters_ > max_characters) halve();
  }

  const std::vector<std::u32string>& lines() const { return lines_; }

 private:
  void halve() {
    std::vector<std::u32string> all = std::exchange(lines_, {});
    characters_ = 0;
    stride_ *= 2;
    for (std::size_t i = 1; i < all.size(); i += 2) {
      characters_ += all[i].size();
      lines_.push_back(std::move(all[i]));
    }
  }

  std::vector<std::u32string> lines_;
  std::size_t characters_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t stride_ = 1;
};

}  // namespace headrace::ocr
