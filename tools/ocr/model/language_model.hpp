#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace headrace::ocr {

/// Which characters tend to follow which: an n-gram model with interpolated Kneser-Ney smoothing.
/// It never changes, and copies share their tables.
class LanguageModel {
 public:
  static constexpr std::size_t order = 6;
  static constexpr char32_t edge = 0;  ///< Stands before and after a line.
  static constexpr double max_odds = 1000;
  static constexpr std::int32_t max_count = 1 << 24;

  using Ngram = std::array<char32_t, order>;
  using Counts = std::map<Ngram, std::int32_t>;

  /// The end of a text, as far as the model tells one from another.
  struct Context {
    std::array<char32_t, order - 1> latest{};  // The last character first.
    std::array<std::int32_t, order> tables{};  // For none of them, for one, and so on.
    std::size_t known = 0;                     // How many of those tables there are.
  };

  /// It knows nothing, and all its odds are 1.
  LanguageModel() = default;
  explicit LanguageModel(Counts counts);

  /// With these lines counted too.
  LanguageModel with(std::span<const std::u32string> lines) const;

  const Counts& counts() const;

  Context start() const;
  Context after(Context context, char32_t next) const;

  /// How many times likelier `next` is here than anywhere, from 1 / max_odds to max_odds. The
  /// network knows how common each character is, so only this is news to it.
  double odds(const Context& context, char32_t next) const;

  /// Whether it is better than nothing at foretelling these lines.
  bool foretells(std::span<const std::u32string> lines) const;

  bool operator==(const LanguageModel& other) const { return counts() == other.counts(); }

 private:
  struct Tables;

  Context looked_up(Context context) const;

  std::shared_ptr<const Tables> tables_;
};

}  // namespace headrace::ocr
