#include "ops/engine/run.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/threads/quota.hpp"

namespace headrace {
namespace {

/// A pipeline has a few stages that read ahead, and the training needs most of the memory.
std::int64_t choose_read_ahead_bytes(std::optional<std::int64_t> asked) {
  if (asked) {
    check_argument("iterate", "read_ahead_bytes", *asked, 0);
    return *asked;
  }
  return std::min(std::int64_t{64} << 20, read_quota().memory_bytes.value_or(INT64_MAX) / 32);
}

}  // namespace

int count_threads(int asked) {
  check_argument("iterate", "threads", asked, 0, 1024);
  return asked > 0 ? asked : default_threads();
}

Run::Run(const Dataset& dataset, std::uint64_t run_seed, const IterateOptions& options)
    : seed(run_seed),
      is_resumed(options.resume),
      seed_was_given(options.seed || is_resumed),
      read_ahead_bytes(choose_read_ahead_bytes(options.read_ahead_bytes)),
      cache_numbers(number_caches(dataset)),
      executor(coordinator, count_threads(options.threads)) {}

Run::~Run() {
  try {
    finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it failed at work that nobody asked for.
  }
}

void Run::finish() {
  coordinator.request_stop();
  coordinator.join(std::chrono::milliseconds::max());
}

std::shared_ptr<const void> Run::recall(const std::shared_ptr<const void>& key) {
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(key);
  return found == kept_.end() ? nullptr : found->second;
}

void Run::remember(const std::shared_ptr<const void>& key, std::shared_ptr<const void> value) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kept_, [](const auto& entry) { return entry.first.expired(); });
  kept_[key] = std::move(value);
}

std::string Run::unreplayable_op() {
  const std::lock_guard lock(mutex_);
  return unreplayable_op_;
}

void Run::note_unreplayable(const std::string& op) {
  const std::lock_guard lock(mutex_);
  unreplayable_op_ = op;
}

}  // namespace headrace
