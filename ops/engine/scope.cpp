#include "ops/engine/scope.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/threads/quota.hpp"

namespace headrace {
namespace {

int choose_threads(int asked) {
  check_argument("iterate", "threads", asked, 0, 1024);
  return asked > 0 ? asked : default_threads();
}

/// A pipeline has a few stages that read ahead, and the training needs most of the memory.
std::int64_t choose_read_ahead_bytes(std::optional<std::int64_t> asked) {
  if (asked) {
    check_argument("iterate", "read_ahead_bytes", *asked, 0);
    return *asked;
  }
  return std::min(std::int64_t{64} << 20, read_quota().memory_bytes.value_or(INT64_MAX) / 32);
}

}  // namespace

Run::Run(std::uint64_t run_seed, const IterateOptions& options)
    : seed(run_seed),
      seed_was_given(options.seed || options.resume),
      read_ahead_bytes(choose_read_ahead_bytes(options.read_ahead_bytes)),
      executor(coordinator, choose_threads(options.threads)) {}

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

Scope::Scope(Run& pipeline_run, Lane& first_lane)
    : run(&pipeline_run),
      lane(&first_lane),
      stop(run->coordinator.stop_token()),
      stage(&run->monitor.root()) {}

Scope Scope::enter(const Node& input, std::optional<std::int64_t> branch) const {
  Scope inner = *this;
  inner.node = &input;
  if (branch) {
    inner.branches = Random(branches).child(node->salt).child(*branch).bits();
    inner.branches_and_epochs = Random(branches_and_epochs).child(node->salt).child(*branch).bits();
  }
  if (node) inner.is_in_hidden_input |= node->abilities.hides_inputs;
  if (input.abilities.is_hidden) {
    inner.has_own_stage = false;
    return inner;
  }
  std::size_t position = 0;
  if (node) {
    const std::vector<Dataset>& inputs = node->op.inputs;
    while (position < inputs.size() && &Node::of(inputs[position]) != &input) ++position;
    inner.is_made_at_run_time |= position == inputs.size();
  }
  inner.has_own_stage = !inner.is_in_hidden_input;
  if (inner.has_own_stage) {
    const std::string& name = inner.is_made_at_run_time ? input.op.name : input.description;
    inner.stage = &run->monitor.input_of(*stage, position, name);
  }
  return inner;
}

Scope Scope::in_epoch(std::int64_t epoch) const {
  Scope inner = *this;
  inner.branches_and_epochs = Random(branches_and_epochs).child(epoch).bits();
  return inner;
}

Random Scope::random() const {
  if (!node->op.random) throw Error(node->op.name, "an Op that draws at random must set `random`.");
  return Random(run->seed).child(branches_and_epochs).child(node->salt);
}

Random Scope::random_for_order(const ShuffleOptions& options) const {
  if (feeds_a_shard && !options.seed && !run->seed_was_given) {
    throw Error(
        node->op.name,
        "sharding comes after this, and without a seed each process would shard another order, "
        "repeating some rows and missing others. Give them all the same seed, or shard first.");
  }
  return Random(options.seed.value_or(run->seed))
      .child(options.reshuffle_each_iteration ? branches_and_epochs : branches)
      .child(node->salt);
}

}  // namespace headrace
