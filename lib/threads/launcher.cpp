#include "lib/threads/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <headrace/error.hpp>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"

namespace headrace {
namespace {

std::string_view text_of_variable(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets any.
  return text == nullptr ? "" : text;
}

bool is_set(const char* name) { return !text_of_variable(name).empty(); }

/// Takes a number off the front of `text`.
std::optional<std::int64_t> take_leading_number(std::string_view& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<std::int64_t> number_in_variable(const char* name) {
  std::string_view text = text_of_variable(name);
  const std::optional<std::int64_t> number = take_leading_number(text);
  return text.empty() ? number : std::nullopt;
}

std::int64_t checked_variable(const char* name, std::int64_t lowest, std::int64_t highest) {
  const std::optional<std::int64_t> number = number_in_variable(name);
  if (!number) {
    throw Error("rank", fmt::format("{} is {}, which is no whole number.", name,
                                    in_quotes(text_of_variable(name))));
  }
  check_argument("rank", name, *number, lowest, highest);
  return *number;
}

struct Launcher {
  bool is_present() const { return is_set(index) && is_set(world_size); }

  Launch read() const {
    const std::int64_t size = checked_variable(world_size, 1, largest_world);
    return {checked_variable(index, 0, size - 1), size};
  }

  const char* index;
  const char* world_size;
};

constexpr Launcher torchrun{"RANK", "WORLD_SIZE"};
constexpr Launcher open_mpi{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"};
constexpr Launcher pmi{"PMI_RANK", "PMI_SIZE"};

// Slurm sets SLURM_PROCID and SLURM_NTASKS for a batch script too, which is one process. Only srun
// sets the step's count.
constexpr Launcher srun{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};

/// `srun --pty` starts all its tasks, but gives task 0 a terminal and the rest /dev/null, on which
/// a shell exits at once. An srun from that shell hands SLURM_PTY_PORT on to tasks that all work,
/// but those have a pipe or a file for input.
bool is_pty_step() {
  if (!srun.is_present() || !is_set("SLURM_PTY_PORT")) return false;
  const std::optional<std::int64_t> task = number_in_variable("SLURM_TASK_PID");
  if (!task) return true;
  std::error_code unreadable;
  const auto input = std::filesystem::status(fmt::format("/proc/{}/fd/0", *task), unreadable);
  return unreadable || std::filesystem::is_character_file(input);
}

bool are_equal(const char* name, const char* other) {
  return text_of_variable(name) == text_of_variable(other);
}

/// Whether a variable that is set only repeats the number of srun's task.
bool repeats_srun(const char* name) {
  return (srun.is_present() || is_set("SLURM_STEP_ID")) && are_equal(name, srun.index);
}

/// `srun --mpi=pmi2` sets PMI's variables too, but not those of the mpiexec of MPICH and Intel MPI.
bool is_pmi_from_srun() {
  return !is_set("MPI_LOCALNRANKS") && repeats_srun(pmi.index) &&
         (!srun.is_present() || are_equal(pmi.world_size, srun.world_size));
}

[[noreturn]] void refuse_to_guess(std::string_view reason) {
  throw Error("rank", fmt::format("{} Give Rank its index and world size yourself: under Lightning "
                                  "they are trainer.global_rank and trainer.world_size.",
                                  reason));
}

[[noreturn]] void refuse_stray_variable(const char* name) {
  refuse_to_guess(fmt::format(
      "{} is {}, which no launcher's rank and world size account for. If it is left over from "
      "another job, unset it. RANK and WORLD_SIZE are a pair. Set both, or neither.",
      name, in_quotes(text_of_variable(name))));
}

/// For a process that srun or nothing has started, as far as the pairs of variables tell. Users
/// unset a launcher's world size to make its processes independent, which leaves its other
/// variables.
Launch outermost_launch() {
  for (const char* name : {torchrun.index, pmi.index, "PMI_ID", "PMIX_RANK"}) {
    if (!is_set(name) || repeats_srun(name) || are_equal(name, open_mpi.index)) continue;
    refuse_stray_variable(name);
  }
  const Launch launch = srun.is_present() ? srun.read() : Launch{};
  if (!is_pty_step()) return launch;
  if (launch.index == 0) return {};
  refuse_to_guess(fmt::format(
      "this is task {} of `srun --pty`, whose task 0 works alone. Leave out --pty, or unset "
      "SLURM_PTY_PORT if it comes from an interactive shell.",
      launch.index));
}

/// One launcher often runs under another, so the innermost comes first.
Launch launch_of_mpi_or_slurm() {
  if (open_mpi.is_present()) return open_mpi.read();
  if (pmi.is_present() && !is_pmi_from_srun()) return pmi.read();
  return outermost_launch();
}

/// Slurm writes "2(x3),1" for three nodes with two tasks each, and then one with a single task.
std::optional<std::int64_t> tasks_on_slurm_node() {
  std::string_view runs = text_of_variable("SLURM_STEP_TASKS_PER_NODE");
  std::int64_t node = number_in_variable("SLURM_NODEID").value_or(0);
  while (const std::optional<std::int64_t> tasks = take_leading_number(runs)) {
    std::int64_t nodes = 1;
    if (runs.starts_with("(x")) {
      runs.remove_prefix(2);
      nodes = std::clamp<std::int64_t>(take_leading_number(runs).value_or(1), 1, largest_world);
    }
    if (node < nodes) return tasks;
    node -= nodes;
    if (runs.starts_with(')')) runs.remove_prefix(1);
    if (runs.starts_with(',')) runs.remove_prefix(1);
  }
  return {};
}

HostRanks host_ranks_of_mpi_or_slurm() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    if (const auto count = number_in_variable(name); count > 0) return {*count, name};
  }
  if (const auto count = tasks_on_slurm_node(); count > 0 && !is_pty_step()) {
    return {*count, "SLURM_TASK_PID"};
  }
  return {};
}

/// Lightning starts one rank for each GPU, and tells only how many all hosts have together.
std::int64_t estimate_of_host_ranks() {
  constexpr std::int64_t usual_gpus = 8;
  const auto read = [](const char* name) {
    return std::clamp<std::int64_t>(number_in_variable(name).value_or(0), 0, largest_world);
  };
  if (is_set(torchrun.index) || !is_set("LOCAL_RANK")) return 1;
  const std::int64_t most = read(torchrun.world_size) / (read("NODE_RANK") + 1);
  return std::max(std::min(most, usual_gpus), read("LOCAL_RANK") + 1);
}

}  // namespace

// Lightning's first process starts the others, and only then sets its own variables. Whatever they
// tell the others, the first may already have taken itself for the only rank. So they are refused.
Launch find_launch() {
  if (torchrun.is_present()) return torchrun.read();
  const Launch launch = launch_of_mpi_or_slurm();
  if (is_set(torchrun.world_size) && number_in_variable(torchrun.world_size) != launch.world_size) {
    refuse_stray_variable(torchrun.world_size);
  }
  const bool under_torchrun = is_set("TORCHELASTIC_RUN_ID");
  if (!under_torchrun && number_in_variable("LOCAL_RANK") > launch.index) {
    refuse_stray_variable("LOCAL_RANK");
  }
  return launch;
}

HostRanks find_host_ranks() {
  if (const auto count = number_in_variable("LOCAL_WORLD_SIZE"); count > 0) return {*count};
  const HostRanks launched = host_ranks_of_mpi_or_slurm();
  return launched.count > 1 ? launched : HostRanks{estimate_of_host_ranks()};
}

}  // namespace headrace
