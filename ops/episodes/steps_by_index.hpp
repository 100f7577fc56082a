#pragma once

#include <memory>

#include "ops/episodes/episode_records.hpp"
#include "ops/episodes/step_cutter.hpp"

namespace headrace {

/// Gives `op` random access. The files are indexed on first use, so that reading in order never
/// pays for it.
void read_steps_by_index(EpisodeRecords records, std::shared_ptr<const StepCutter> cutter,
                         Definition& op);

}  // namespace headrace
