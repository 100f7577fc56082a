#include "ocr/cli/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "ocr/cli/job.hpp"
#include "terminal/console.hpp"

namespace headrace::ocrtool {
namespace {

/// The cores that a process may run on. 0 is this one.
std::vector<int> cores_of(pid_t process) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(process, sizeof mask, &mask);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

std::set<std::string> distinct(ocr::Ranks& ranks, const std::string& own) {
  const std::vector<std::string> all = ranks.from_each(own);
  return {all.begin(), all.end()};
}

}  // namespace

void warn_of_idle_cores(ocr::Ranks& ranks) {
  if (ranks.count() == 1) return;
  // Launchers bind to cores, caches or sockets, so two ranks have the same cores or none in common.
  const std::vector<int> own = cores_of(0);
  std::set<std::string> bindings =
      distinct(ranks, fmt::format("{} {}", host_name(), fmt::join(own, ",")));
  if (!ranks.is_chief()) return;
  const std::string here = host_name() + ' ';
  std::erase_if(bindings, [&](const std::string& cores) { return !cores.starts_with(here); });
  const std::size_t used = bindings.size() * own.size();
  const std::size_t offered = cores_of(getppid()).size();
  if (2 * used > offered) return;
  terminal::print_note(fmt::format(
      "warning: the ranks are bound to {} of this machine's {} cores. `mpirun --bind-to none` lets "
      "them use all.",
      used, offered));
}

Devices open_devices(const Hardware& hardware, const ocr::Architecture& architecture,
                     ocr::Ranks& ranks) {
  // A launcher may show each rank a GPU of its own, so the ranks on a machine are not what counts.
  const ocr::Seat seat =
      ranks.seat_at(hardware.device == ocr::Device::cpu ? "" : ocr::visible_gpus());
  std::string own_warning;
  std::unique_ptr<ocr::Backend> backend = ocr::open_backend(
      hardware.device, architecture, hardware.threads, hardware.precision,
      [&](std::string_view why) { own_warning = why; }, seat);
  for (const std::string& warning : distinct(ranks, own_warning)) {
    if (ranks.is_chief() && !warning.empty()) terminal::print_note("warning: " + warning);
  }
  std::string description =
      fmt::to_string(fmt::join(distinct(ranks, backend->description()), "; "));
  return {std::move(backend), std::move(description)};
}

}  // namespace headrace::ocrtool
