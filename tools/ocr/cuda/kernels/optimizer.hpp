#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/gpu/runtime.hpp>

namespace headrace::gpu {

/// What the steps add up on the device, so that none of them has to report to the host.
struct Tally {
  double loss = 0;
  std::int64_t skipped_updates = 0;
};

/// One change of the weights, by AdamW or momentum. If the gradient is not finite, only the tally
/// changes. All pointers are to device memory.
struct Update {
  std::size_t size = 0;
  const float* gradient = nullptr;
  float* weights = nullptr;
  float* first_moment = nullptr;
  float* second_moment = nullptr;
  std::int64_t* updates = nullptr;  ///< How many have been made.

  const double* losses = nullptr;  ///< [lines], for the tally.
  int lines = 0;
  Tally* tally = nullptr;

  bool adam = true;
  float learning_rate = 0;
  float momentum = 0;
  float weight_decay = 0;
  float clip_norm = 0;  ///< 0 for no limit.
};

/// `scratch` grows as needed.
void update_weights(StreamHandle stream, const Update& job, DeviceMemory& scratch);

}  // namespace headrace::gpu
