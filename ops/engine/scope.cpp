#include "ops/engine/scope.hpp"

namespace headrace {

Scope::Scope(Run& pipeline_run, Activity& first_activity)
    : run(&pipeline_run),
      activity(&first_activity),
      stop(run->coordinator.stop_token()),
      stage(&run->monitor.root()) {
  if (run->epoch != 0) epochs = branches_and_epochs = Random(0).child(run->epoch).bits();
}

Scope Scope::enter(const Node& input, std::optional<std::int64_t> branch) const {
  Scope inner = *this;
  inner.node = &input;
  if (branch) {
    const std::uint64_t salt = node->properties.salt;
    inner.branches = Random(branches).child(salt).child(*branch).bits();
    inner.branches_and_epochs = Random(branches_and_epochs).child(salt).child(*branch).bits();
  }

  std::size_t position = 0;
  if (node) {
    while (position < node->inputs.size() && &Node::of(node->inputs[position]) != &input)
      ++position;
    inner.is_top_of_made_dataset = position == node->inputs.size();
    inner.is_made_at_run_time |= inner.is_top_of_made_dataset;
    inner.is_in_hidden_input |= node->traits.hides_inputs;
    inner.demands.pass_through(node->traits);
    // Under a cache of a free order, all that are paired are the cache's own readers.
    if (node->traits.freezes_input && input.properties.is_shuffled_freely)
      inner.demands.is_paired = false;
    if (inner.is_top_of_made_dataset) inner.demands.check(input.properties);
  }
  inner.has_own_stage = !inner.is_in_hidden_input;
  if (inner.has_own_stage) {
    const std::string& name = inner.is_made_at_run_time ? input.name : input.description;
    inner.stage = &run->monitor.input_of(*stage, position, name);
  }
  return inner;
}

Scope Scope::in_epoch(std::int64_t epoch) const {
  Scope inner = *this;
  inner.epochs = Random(epochs).child(epoch).bits();
  inner.branches_and_epochs = Random(branches_and_epochs).child(epoch).bits();
  inner.passes.push_back(epoch);
  return inner;
}

Scope Scope::frozen(std::uint64_t identity) const {
  Scope inner = *this;
  inner.branches = inner.branches_and_epochs = identity;
  inner.epochs = 0;
  inner.passes.clear();
  return inner;
}

Random Scope::random() const {
  if (!node->traits.is_random) {
    throw Error(node->name, "an Op that draws at random must set `random`.");
  }
  return Random(run->seed).child(branches_and_epochs).child(node->properties.salt);
}

Random Scope::random_for_order(const ShuffleOptions& options) const {
  const bool is_new_each_epoch = options.reshuffle_each_iteration;
  if (options.seed) return Random(*options.seed).child(is_new_each_epoch ? epochs : 0).child(1);
  if (demands.is_sharded && !run->seed_was_given) {
    throw Error(
        node->name,
        "sharding comes after this, and without a seed each process would shard another order, "
        "repeating some rows and missing others. Give them all the same seed, or shard first.");
  }
  return Random(run->seed)
      .child(is_new_each_epoch ? branches_and_epochs : branches)
      .child(node->properties.salt);
}

const Setting& Scope::setting(std::string_view name) const {
  const bool has_changed = run->rehearsal && run->rehearsal->saved_arguments.contains(node);
  return find_argument(has_changed ? run->rehearsal->saved_arguments.at(node) : node->arguments,
                       name)
      .value;
}

void Scope::note_end_of(const Node& ended) const {
  if (run->rehearsal == nullptr) return;
  run->rehearsal->ended.insert(&ended);
  if (ended.traits.changes_nothing) note_end_of(Node::of(ended.input()));
}

}  // namespace headrace
