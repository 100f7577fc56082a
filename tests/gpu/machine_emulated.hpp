#pragma once

#include <functional>

#include "tests/gpu/emulator/emulator.hpp"
#include "tests/gpu/machine.hpp"

namespace headrace::testing {

/// As on_gpu(), for a machine of the test's choosing.
void on_machine(const gpu::emulator::Machine& machine, const std::function<void()>& test);

}  // namespace headrace::testing
