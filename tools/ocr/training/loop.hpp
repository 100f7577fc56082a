#pragma once

// The training loop. All but the step itself is done by hooks.

#include <functional>
#include <optional>
#include <vector>

#include "ocr/decode/reading.hpp"
#include "ocr/training/trainer.hpp"

namespace headrace::ocr {

/// A moment between two steps. Each hook sees what those before it have added.
struct Turn {
  Trainer& trainer;
  const std::function<bool()>& stop_requested;  ///< Of this rank. For a hook that takes long.
  bool last = false;                            ///< The run has finished, or was asked to stop.
  std::optional<Score> score{};                 ///< Set by validation(), like the next.
  std::vector<Reading> samples{};               ///< The first few lines.
  bool new_best = false;                        ///< Set by keep_best().
};

using Hook = std::function<void(Turn&)>;

/// Gives the hooks a turn before the first step and after each, until the run has finished or
/// `stop_requested` says so on any rank. All the ranks have the same last turn.
inline void run_loop(Trainer& trainer, const std::vector<Hook>& hooks,
                     const std::function<bool()>& stop_requested) {
  while (true) {
    Turn turn{.trainer = trainer,
              .stop_requested = stop_requested,
              .last = trainer.finished() || trainer.ranks().any(stop_requested())};
    for (const Hook& hook : hooks) hook(turn);
    if (turn.last) return;
    trainer.step();
  }
}

}  // namespace headrace::ocr
