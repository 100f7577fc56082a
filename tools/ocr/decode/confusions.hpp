#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::ocr {

/// One kind of mistake. Each side is a character, or empty for one that was dropped or invented.
struct Confusion {
  std::u32string truth{};
  std::u32string read{};
  std::int64_t count = 0;

  bool operator==(const Confusion&) const = default;
};

/// Counts the edits on a shortest way from each truth to its reading, so the counts add up to
/// ErrorCounts::character_errors.
class Confusions {
 public:
  /// Both must be in NFC.
  void add(std::u32string_view reading, std::u32string_view truth);

  /// The commonest first, and equally common ones in the order of their code points.
  std::vector<Confusion> commonest(std::size_t count) const;

 private:
  std::map<std::pair<std::u32string, std::u32string>, std::int64_t> counts_;
};

}  // namespace headrace::ocr
