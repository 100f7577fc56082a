#pragma once

#include <atomic>
#include <cstdint>
#include <headrace/feature.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace headrace {

/// A feature with a default or any length may be absent, so a misspelt name is no error. This says
/// once, on standard error, when one is in none of the first records. Any thread may call it.
class AbsenceWatch {
 public:
  AbsenceWatch(std::string op, const Features& features, const std::optional<Features>& sequence);

  bool is_over() const { return in_doubt_.load(std::memory_order_relaxed) == 0; }

  void see(std::string_view record) {
    if (!is_over()) look_at(record);
  }

 private:
  void look_at(std::string_view record);
  bool settle(std::atomic<bool>& is_settled);
  std::string nearest_name(const std::string& name, const std::vector<std::string>& present) const;

  std::string op_;
  std::map<std::string, std::atomic<bool>> is_settled_;  // For each feature that is asked for.
  std::atomic<std::int64_t> in_doubt_ = 0;
  std::atomic<std::int64_t> records_ = 0;
};

}  // namespace headrace
