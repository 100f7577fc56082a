#pragma once

// Runs a kernel with a fiber for each thread. A warp runs on alone until it reaches a block
// barrier, and a lane until it must meet its warp, so a missing barrier reads stale values at once.

#include <cstddef>
#include <functional>
#include <span>

#include "ocr/cuda/kernels/launch.hpp"
#include "tests/gpu/emulator/emulator.hpp"

namespace headrace::gpu::emulator {

/// Throws std::logic_error if a thread traps, or if threads disagree on where they meet.
void run_kernel(Grid grid, Schedule schedule, const std::function<void()>& kernel);

// The rest is for a running kernel to call. A `site` tells one call in the source from another.

int thread_index();
int block_index();
void* shared_memory(const void* identity, std::size_t bytes);

/// Once all 32 lanes have come, calls `operation` with each one's operands.
using WarpOperands = std::span<void* const, 32>;
void meet_warp(void (*operation)(WarpOperands), void* operands, int site);

void sync_warp(int site = __builtin_LINE());
void sync_block(int site = __builtin_LINE());

/// Ends the kernel with a failure.
void trap(const char* reason);

}  // namespace headrace::gpu::emulator
