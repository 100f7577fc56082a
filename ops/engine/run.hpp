#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <headrace/coordinator.hpp>
#include <headrace/op.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "lib/threads/executor.hpp"
#include "ops/engine/monitor.hpp"
#include "ops/engine/opened_files.hpp"
#include "ops/plan/caches.hpp"
#include "ops/plan/node.hpp"

namespace headrace {

/// Weights that a mixture had before a resume changed them. Replaying must still draw with those.
struct EarlierWeights {
  std::uint64_t mixture = 0;  ///< A hash of its place in the plan.

  /// The first draw without them: the pass of each repeat around it, and then the draw's number.
  std::vector<std::int64_t> until{};
  std::vector<double> weights{};
};

/// A position that was saved from another plan is first opened as that plan would, on one thread
/// and with nothing read ahead. Saving it there gives a cursor that this plan can go on from.
struct Rehearsal {
  std::map<const Node*, Arguments> saved_arguments{};  ///< Of the ops whose arguments differ.
  std::set<const Node*> ended{};                       ///< The ops whose end has had an effect.
  std::set<const Node*>
      longer{};  ///< Those that now have more rows, whether or not they had ended.

  /// For each mixture that was opened: from where it replays, and how far it has come.
  std::map<std::uint64_t, std::vector<std::int64_t>> first_draws{};
  std::map<std::uint64_t, EarlierWeights> reweighted{};

  /// For a position of an older format: rewrites the entry that `from` has come to. Returns how
  /// many bad rows may be among those that the entry replays.
  std::function<std::int64_t(const Scope& consumer, const Scope& op, const CursorReader& from)>
      translate{};
};

/// The two steps from an op to what runs in its place. Each leaves the op's inputs for later.
struct Rewriter {
  Dataset (*simplified)(const Dataset&) = nullptr;
  Dataset (*parallelized)(const Dataset&) = nullptr;
};

/// What all iterators of one pipeline share.
struct Run {
  Run(const Dataset& dataset, std::uint64_t run_seed, const IterateOptions& options);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Stops and joins all threads, and rethrows a failure that ended one.
  void finish();

  /// What an op keeps from pass to pass, under a key that it owns. It goes with the run or the key.
  std::shared_ptr<const void> recall(const std::shared_ptr<const void>& key);
  void remember(const std::shared_ptr<const void>& key, std::shared_ptr<const void> value);

  /// The name of an op that cannot replay, once one has been opened. No earlier cursor is of use
  /// then, since resuming from one reads on to that op.
  std::string unreplayable_op();
  void note_unreplayable(const std::string& op);

  const std::uint64_t seed;
  const bool is_resumed;
  const bool seed_was_given;
  const std::int64_t read_ahead_bytes;
  const CacheNumbers cache_numbers;

  // These are set before anything is opened.
  std::int64_t epoch = 0;
  Rewriter rewriter{};  ///< Without one, the plan runs as it is written.
  Rehearsal* rehearsal = nullptr;
  std::vector<EarlierWeights> earlier_weights{};
  bool began_in_version_1 = false;  ///< Its first position had that format.

  OpenedFiles opened_files;
  Monitor monitor;
  Coordinator coordinator;
  Executor executor;

 private:
  std::mutex mutex_;
  std::map<std::weak_ptr<const void>, std::shared_ptr<const void>, std::owner_less<>> kept_;
  std::string unreplayable_op_;
};

/// The background threads that IterateOptions::threads comes to.
int count_threads(int asked);

}  // namespace headrace
