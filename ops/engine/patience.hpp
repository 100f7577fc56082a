#pragma once

#include <cstdint>
#include <string_view>

namespace headrace {

/// For an op that may give nothing for a row: notices when that will never end.
class Patience {
 public:
  /// `what_happened` completes "the last 10,000 ...".
  Patience(std::string_view op, std::int64_t limit, std::string_view what_happened)
      : op_(op), what_happened_(what_happened), limit_(limit) {}

  /// For an op whose rows each become several, or perhaps none.
  explicit Patience(std::string_view op) : Patience(op, 10'000, "inputs all gave no rows") {}

  void saw_row() { tries_ = 0; }

  /// Counts one more row read. Throws Error past the limit, but only if `input` is endless.
  void try_again(const auto& input) {
    if (++tries_ > limit_ && input.is_endless()) give_up();
  }

 private:
  [[noreturn]] void give_up() const;

  std::string_view op_;
  std::string_view what_happened_;
  std::int64_t limit_;
  std::int64_t tries_ = 0;
};

}  // namespace headrace
