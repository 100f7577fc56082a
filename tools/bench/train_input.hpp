#pragma once

#include <headrace/pipeline.hpp>
#include <string>
#include <vector>

namespace headrace::bench {

struct TrainingInputSpeed {
  double lines_per_second = 0;
  Stats stats{};
};

/// Drains the input pipeline of `ocrtool train` with its default flags for about three seconds,
/// with no network to wait for. `threads` is as in IterateOptions.
TrainingInputSpeed time_training_input(const std::vector<std::string>& records, int threads);

}  // namespace headrace::bench
