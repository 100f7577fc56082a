#include "lib/threads/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <thread>

#include "lib/threads/quota.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

/// The whole environment while it lasts, given as in "RANK=1 WORLD_SIZE=2".
class OnlyVariables {
 public:
  explicit OnlyVariables(std::string text) : text_(std::move(text)) {
    for (std::size_t start = 0; start < text_.size();) {
      entries_.push_back(&text_[start]);
      start = std::min(text_.find(' ', start), text_.size()) + 1;
    }
    std::ranges::replace(text_, ' ', '\0');
    entries_.push_back(nullptr);
    environ = entries_.data();
  }
  OnlyVariables(const OnlyVariables&) = delete;
  OnlyVariables& operator=(const OnlyVariables&) = delete;
  ~OnlyVariables() { environ = before_; }

 private:
  std::string text_;
  std::vector<char*> entries_;
  char** before_ = environ;
};

Rank rank_under(const std::string& variables) {
  const OnlyVariables only(variables);
  return Rank::from_environment();
}

std::string refusal_under(const std::string& variables) {
  return error_of([&] { rank_under(variables); });
}

std::int64_t host_ranks_under(const std::string& variables) {
  const OnlyVariables only(variables);
  return find_host_ranks().count;
}

/// Stands in for a task of srun, which the shell redirection gives its input.
class SlurmTask {
 public:
  explicit SlurmTask(const char* input) {
    const ScratchFolder folder;
    const std::string ready = folder / "pid";
    const std::string script =
        fmt::format("exec 3<&0 {}; echo $$ >'{}'; (cat <&3); exit", input, ready);
    shell_.reset(popen(script.c_str(), "we"));
    while (!(std::ifstream(ready) >> pid_)) std::this_thread::yield();
  }

  std::string variable() const { return fmt::format(" SLURM_TASK_PID={}", pid_); }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> shell_{nullptr, pclose};
  int pid_ = 0;
};

const std::string task_5_of_8 = "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8";
const std::string pty_shell = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=3 SLURM_PTY_PORT=40001";

TEST_CASE("a rank comes from the innermost launcher's variables") {
  CHECK(rank_under("") == Rank{0, 1});
  CHECK(rank_under("SLURM_PROCID=0 SLURM_NTASKS=8") == Rank{0, 1});  // A batch script.
  std::string variables = task_5_of_8;
  CHECK(rank_under(variables) == Rank{5, 8});
  CHECK(rank_under(variables += " PMI_RANK=17 PMI_SIZE=24") == Rank{17, 24});
  CHECK(rank_under(variables += " OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2") == Rank{1, 2});
  CHECK(rank_under(variables += " RANK=11 WORLD_SIZE=16") == Rank{11, 16});
}

TEST_CASE("a malformed variable is refused by name") {
  CHECK_CONTAINS(refusal_under("RANK=4 WORLD_SIZE=4"), "RANK");
  CHECK_CONTAINS(refusal_under("RANK=1x WORLD_SIZE=4"), "RANK is \"1x\"");
  CHECK_CONTAINS(refusal_under("PMI_RANK=0 PMI_SIZE=0"), "PMI_SIZE");
}

TEST_CASE("half of a pair is refused unless it repeats what a launcher says") {
  CHECK_CONTAINS(refusal_under("WORLD_SIZE=4"), "Set both, or neither");
  for (const std::string name : {"RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK"}) {
    CHECK_CONTAINS(refusal_under(name + "=0"), name.c_str());
    CHECK_CONTAINS(refusal_under(fmt::format("{} {}=6", task_5_of_8, name)), name.c_str());
    CHECK(rank_under(fmt::format("{} {}=5", task_5_of_8, name)) == Rank{5, 8});
  }
  CHECK(rank_under(task_5_of_8 + " WORLD_SIZE=8 LOCAL_RANK=1") == Rank{5, 8});
}

TEST_CASE("unsetting a launcher's world size makes its processes independent") {
  for (const char* left : {"LOCAL_RANK=2 LOCAL_WORLD_SIZE=4 TORCHELASTIC_RUN_ID=none",
                           "OMPI_COMM_WORLD_RANK=2 PMIX_RANK=2",
                           "SLURM_PROCID=2 SLURM_STEP_ID=0 PMI_RANK=2 PMI_SIZE=4"}) {
    CHECK(rank_under(left) == Rank{0, 1});
  }
  CHECK(rank_under("SLURM_PROCID=0 PMI_RANK=0 PMI_SIZE=4") == Rank{0, 4});  // In a batch script.
}

TEST_CASE("the ranks that Lightning starts are refused, wherever it runs") {
  for (const std::string outer : {"HOME=/", "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
                                  "PMI_RANK=0 PMI_SIZE=2", pty_shell.c_str()}) {
    for (const char* own : {" WORLD_SIZE=3 NODE_RANK=0 LOCAL_RANK=0",
                            " WORLD_SIZE=6 NODE_RANK=1 LOCAL_RANK=2", " LOCAL_RANK=1"}) {
      CHECK_CONTAINS(refusal_under(outer + own), "trainer.global_rank");
    }
  }
}

TEST_CASE("the shell of srun --pty is alone, but what is launched from it is not") {
  CHECK(rank_under(pty_shell) == Rank{0, 1});
  CHECK(rank_under(pty_shell + " PMI_RANK=0 PMI_SIZE=3") == Rank{0, 1});
  CHECK(rank_under(pty_shell + " PMI_RANK=0 PMI_SIZE=3 MPI_LOCALNRANKS=3") == Rank{0, 3});
  CHECK(rank_under(pty_shell + " RANK=1 WORLD_SIZE=2") == Rank{1, 2});

  const std::string task_5 = task_5_of_8 + " SLURM_PTY_PORT=40001";
  const SlurmTask with_device("</dev/null");
  CHECK(rank_under(pty_shell + with_device.variable()) == Rank{0, 1});
  CHECK_CONTAINS(refusal_under(task_5 + with_device.variable()), "Leave out --pty");

  const SlurmTask with_pipe("");
  CHECK(rank_under(pty_shell + with_pipe.variable()) == Rank{0, 3});
  CHECK(rank_under(task_5 + with_pipe.variable()) == Rank{5, 8});
}

TEST_CASE("each launcher tells how many ranks share this host") {
  CHECK(host_ranks_under("") == 1);
  CHECK(host_ranks_under("LOCAL_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=1") == 4);
  CHECK(host_ranks_under("OMPI_COMM_WORLD_LOCAL_SIZE=3 SLURM_STEP_TASKS_PER_NODE=1") == 3);
  CHECK(host_ranks_under("MPI_LOCALNRANKS=5") == 5);
  CHECK(host_ranks_under("WORLD_SIZE=12 NODE_RANK=2 LOCAL_RANK=0") == 4);
  CHECK(host_ranks_under("WORLD_SIZE=512 NODE_RANK=0 LOCAL_RANK=0") == 8);
  CHECK(host_ranks_under(pty_shell + " SLURM_STEP_TASKS_PER_NODE=3") == 1);
  CHECK(host_ranks_under("LOCAL_WORLD_SIZE=0 MPI_LOCALNRANKS=x SLURM_STEP_TASKS_PER_NODE=(x") == 1);

  std::vector<std::int64_t> tasks(7);
  for (std::size_t node = 0; node < tasks.size(); ++node) {
    tasks[node] = host_ranks_under(
        fmt::format("SLURM_STEP_TASKS_PER_NODE=4(x3),7,2(x2) SLURM_NODEID={}", node));
  }
  CHECK(tasks == std::vector<std::int64_t>{4, 4, 4, 7, 2, 2, 1});
}

TEST_CASE("ranks divide the cores that they share, and keep those that are their own") {
  CHECK(Cores{.own = 64, .shared = 64, .ranks = 8}.threads() == 8);
  CHECK(Cores{.own = 32, .shared = 64, .ranks = 8}.threads() == 8);  // Bound to a socket.
  CHECK(Cores{.own = 8, .shared = 64, .ranks = 8}.threads() == 8);
  CHECK(Cores{.own = 1, .shared = 64, .ranks = 2}.threads() == 1);
  CHECK(Cores{.own = 64, .shared = 6, .ranks = 2}.threads() == 3);  // Under a quota.
  CHECK(Cores{.own = 2, .shared = 2, .ranks = 5}.threads() == 1);

  const auto threads_under = [](const char* variables) {
    const OnlyVariables only(variables);
    return default_threads();
  };
  const int alone = threads_under("");
  CHECK(threads_under("LOCAL_WORLD_SIZE=2") == std::max(alone / 2, 1));
  CHECK(threads_under("MPI_LOCALNRANKS=1") == alone);
  CHECK(threads_under("MPI_LOCALNRANKS=100000") == 1);
}

}  // namespace
}  // namespace headrace::testing
