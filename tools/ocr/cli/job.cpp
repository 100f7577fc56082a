#include "ocr/cli/job.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <chrono>
#include <cstdlib>
#include <headrace/rank.hpp>
#include <stdexcept>
#include <thread>

#include "ocr/cli/world.hpp"
#include "terminal/console.hpp"

namespace headrace::ocrtool {
namespace {

std::unique_ptr<World> joined_world;

/// Otherwise Open MPI would start each process as a world of its own, or abort. It cannot talk to
/// the mpiexec of MPICH and Intel MPI, which sets MPI_LOCALNRANKS.
bool launcher_speaks_pmi() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  return is_set("PMIX_RANK") || (is_set("PMI_RANK") && !is_set("MPI_LOCALNRANKS"));
}

/// Every rank comes here, and none can tell the others. So the first speaks at once, and the rest
/// only if the launcher has not ended them by then.
[[noreturn]] void refuse_launch(const Rank& launched, std::string_view reason) {
  if (launched.index > 0) std::this_thread::sleep_for(std::chrono::seconds(5));
  throw std::runtime_error(
      fmt::format("This is one of {} ranks, but {}", launched.world_size, reason));
}

void join_launched_ranks() {
  const Rank launched = Rank::from_environment();
  if (launched.world_size == 1) return;
  if (!has_mpi()) {
    refuse_launch(launched,
                  "this build has no MPI to join them. Start one process, or install Open MPI and "
                  "configure Headrace with -Dmpi=enabled.");
  }
  if (launcher_speaks_pmi()) joined_world = join_world();
  if (joined_world && joined_world->count() == launched.world_size) return;
  refuse_launch(
      launched,
      "MPI cannot join what their launcher starts. Use Open MPI's mpirun, or srun --mpi=pmix.");
}

std::string from_this_rank(const std::exception& error) {
  return fmt::format("rank {} on {}: {}", joined_world->index(), host_name(), error.what());
}

/// Of the ranks that fail, only one gets to throw.
int run_joined(const std::function<int()>& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    joined_world->claim_last_word();
    if (joined_world->is_chief()) throw;
    if (dynamic_cast<const terminal::UsageError*>(&error))
      throw terminal::UsageError(from_this_rank(error));
    throw std::runtime_error(from_this_rank(error));
  }
}

}  // namespace

int run_job(std::string_view name, const std::function<int()>& body) {
  const int status = terminal::run_tool(name, [&] {
    join_launched_ranks();
    return joined_world ? run_joined(body) : body();
  });
  if (!joined_world) return status;
  if (status == terminal::exit_done) {
    joined_world->finish();
  } else {
    joined_world->abort(status);
  }
  return status;
}

ocr::Ranks& job_ranks() { return joined_world ? *joined_world : ocr::lone_rank(); }

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace headrace::ocrtool
