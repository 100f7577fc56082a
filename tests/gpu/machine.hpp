#pragma once

// What a test runs on. The same tests are linked once with the emulator and once with CUDA.

#include <functional>

namespace headrace::testing {

bool is_emulated();

/// Runs `test` on the GPU. The emulator then checks that it freed all that it made.
void on_gpu(const std::function<void()>& test);

/// The same, but the emulator runs it once in each of its schedules.
void on_gpu_in_any_order(const std::function<void()>& test);

}  // namespace headrace::testing
