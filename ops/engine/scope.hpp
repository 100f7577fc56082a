#pragma once

#include <cstdint>
#include <headrace/coordinator.hpp>
#include <headrace/op.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "lib/threads/executor.hpp"
#include "ops/engine/monitor.hpp"
#include "ops/engine/node.hpp"

namespace headrace {

/// What all iterators of one pipeline share.
struct Run {
  Run(std::uint64_t run_seed, const IterateOptions& options);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Stops and joins all threads, and rethrows a failure that ended one.
  void finish();

  /// What an op keeps from pass to pass, under a key that it owns. It goes with the run or the key.
  std::shared_ptr<const void> recall(const std::shared_ptr<const void>& key);
  void remember(const std::shared_ptr<const void>& key, std::shared_ptr<const void> value);

  const std::uint64_t seed;
  const bool seed_was_given;
  const std::int64_t read_ahead_bytes;
  Monitor monitor;
  Coordinator coordinator;
  Executor executor;

 private:
  std::mutex mutex_;
  std::map<std::weak_ptr<const void>, std::shared_ptr<const void>, std::owner_less<>> kept_;
};

/// The one kind of Context. An op changes what its inputs see by opening them with a changed copy.
struct Scope final : Context {
  Scope(Run& pipeline_run, Lane& first_lane);

  static const Scope& of(const Context& context) { return static_cast<const Scope&>(context); }

  /// The scope of one of this op's inputs.
  Scope enter(const Node& input, std::optional<std::int64_t> branch = {}) const;

  /// This scope in one pass of a repeat.
  Scope in_epoch(std::int64_t epoch) const;

  Random random() const override;
  std::stop_token stop_token() const override { return stop; }

  /// The generator of an op that decides the order of rows.
  Random random_for_order(const ShuffleOptions& options) const;

  Run* run;
  Lane* lane;
  std::stop_token stop;
  const Node* node = nullptr;
  Stage* stage;
  bool has_own_stage = true;
  bool is_in_hidden_input = false;
  bool is_made_at_run_time = false;
  bool feeds_a_shard = false;

  std::uint64_t branches = 0;  ///< A hash of the branches taken on the way here.
  std::uint64_t branches_and_epochs = 0;
};

}  // namespace headrace
