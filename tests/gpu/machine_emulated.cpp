#include "tests/gpu/machine_emulated.hpp"

#include <doctest/doctest.h>

namespace headrace::testing {

using gpu::emulator::Schedule;

bool is_emulated() { return true; }

void on_machine(const gpu::emulator::Machine& machine, const std::function<void()>& test) {
  const std::size_t alive_before = gpu::emulator::plug_in(machine);
  test();
  CHECK(gpu::emulator::plug_in({}) == alive_before);
  gpu::select_card(0);
}

void on_gpu(const std::function<void()>& test) { on_machine({}, test); }

void on_gpu_in_any_order(const std::function<void()>& test) {
  for (const Schedule schedule : {Schedule::late, Schedule::early, Schedule::shuffled}) {
    INFO("schedule ", static_cast<int>(schedule));
    on_machine({.schedule = schedule}, test);
  }
}

}  // namespace headrace::testing
