#pragma once

#include <atomic>
#include <cstdint>
#include <headrace/op.hpp>
#include <optional>
#include <stop_token>
#include <vector>

#include "ops/engine/run.hpp"
#include "ops/plan/demands.hpp"

namespace headrace {

/// What an open op learns from those before it while it runs.
struct Upstream {
  /// One more of the op's inputs has turned out to be endless.
  void note_endless_input() {
    if (--endless_inputs_needed == 0 && consumer != nullptr) consumer->note_endless_input();
  }

  Upstream* consumer = nullptr;
  std::atomic<int> endless_inputs_needed = 1;

  // A stateless op has no entry in a cursor, and takes these from its input's.
  bool is_stateless = false;
  std::int64_t first_sequence = 0;
  bool has_ended = false;
};

/// The datasets whose rows some references stand for.
using Referents = std::vector<std::shared_ptr<const RandomAccess>>;

/// The one kind of Context. An op changes what its inputs see by opening them with a changed copy.
struct Scope final : Context {
  Scope(Run& pipeline_run, Activity& first_activity);

  static const Scope& of(const Context& context) { return static_cast<const Scope&>(context); }

  /// The scope of one of this op's inputs, or of a dataset that it has made.
  Scope enter(const Node& input, std::optional<std::int64_t> branch = {}) const;

  /// This scope in one pass of a repeat.
  Scope in_epoch(std::int64_t epoch) const;

  /// This scope for what must be the same in every epoch, and depend on `identity` for its draws.
  Scope frozen(std::uint64_t identity) const;

  Random random() const override;
  std::stop_token stop_token() const override { return stop; }

  /// The generator of an op that decides the order of rows. With a seed of its own it depends on
  /// nothing but that and the epoch, so that two such ops keep their rows paired.
  Random random_for_order(const ShuffleOptions& options) const;

  /// One of the op's arguments that may change on resuming.
  const Setting& setting(std::string_view name) const;

  /// Tells a rehearsal that what has been delivered depends on where this dataset ends.
  void note_end_of(const Node& ended) const;

  Run* run;
  Activity* activity;
  std::stop_token stop;
  const Node* node = nullptr;
  Upstream* upstream = nullptr;
  Demands demands{};
  Referents* referents = nullptr;  ///< Of the op that will fetch them.

  Stage* stage;
  bool has_own_stage = true;
  bool is_in_hidden_input = false;

  bool is_made_at_run_time = false;
  bool is_top_of_made_dataset = false;

  // Hashes of the branches taken and the epochs begun on the way here.
  std::uint64_t branches = 0;
  std::uint64_t epochs = 0;
  std::uint64_t branches_and_epochs = 0;

  std::vector<std::int64_t> passes{};  ///< Of each repeat on the way, outermost first.
};

}  // namespace headrace
